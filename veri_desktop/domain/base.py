"""What all of our models share: ids, names, and errors in plain words."""

import itertools
import os
import time
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, ValidationError

from veri_desktop.domain.errors import Invalid

MAX_NAME_LENGTH = 100

_process_tag = os.urandom(7).hex()
_sequence = itertools.count()


def new_id() -> str:
    """A key that no other laptop makes. Later keys sort later, so indexes grow at one end."""
    return f"{time.time_ns() // 1_000_000:012x}{_process_tag}{next(_sequence) & 0xFFFFFF:06x}"


def check_name(name: str) -> str:
    name = name.strip()
    if not name:
        raise ValueError("A name is needed.")
    if len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"A name can have at most {MAX_NAME_LENGTH} characters.")
    # Both characters have a meaning in references: CONNECTION/NAME@VERSION.
    if any(character in "/@" or character < " " for character in name):
        raise ValueError("A name cannot contain /, @ or a line break.")
    return name


Name = Annotated[str, AfterValidator(check_name)]


class Model(BaseModel):
    # Building validators on first use keeps unused models off the start-up path.
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def checked(cls, **fields: Any) -> Self:
        """Builds the model from what a person gave, or raises `Invalid` with the first problem."""
        try:
            return cls(**fields)
        except ValidationError as error:
            problem = error.errors()[0]
            if problem["type"] == "value_error":
                raise Invalid(str(problem["ctx"]["error"])) from None
            field = " ".join(str(part) for part in problem["loc"]).replace("_", " ")
            raise Invalid(f"{field.capitalize()}: {problem['msg']}.") from None

    def changed(self, **fields: Any) -> Self:
        return self.checked(**{**dict(self), **fields})


class Named(Model):
    name: Name
