"""Veri's review API, with our team server's additions wherever they are advertised."""

from veri_desktop.remotes.veri.extended import Veri

__all__ = ["Veri"]
