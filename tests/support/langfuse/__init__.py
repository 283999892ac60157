"""A stand-in for Langfuse, with the habits that trip its clients. It is not the real thing."""
