"""Recognise passwords and tokens, and keep them out of everything that envkit writes or prints."""

from envkit.secrets.detection import HIDDEN, NOT_STORED, is_secret
from envkit.secrets.hiding import (
    excerpt,
    hide_environment_secrets,
    hide_secrets,
    hide_values,
    redact,
    redact_all,
    redact_urls,
    remember,
)
from envkit.secrets.url_variables import expand, variables_in, variables_written_out, with_names
from envkit.secrets.urls import (
    checked_url,
    has_issued_token,
    has_token_in_path,
    random_path_segments,
    secret_parameters,
    strip_credentials,
    strip_logins,
    strip_parameters,
    strip_written_credentials,
)

__all__ = [
    "HIDDEN",
    "NOT_STORED",
    "checked_url",
    "excerpt",
    "expand",
    "has_issued_token",
    "has_token_in_path",
    "hide_environment_secrets",
    "hide_secrets",
    "hide_values",
    "is_secret",
    "random_path_segments",
    "redact",
    "redact_all",
    "redact_urls",
    "remember",
    "secret_parameters",
    "strip_credentials",
    "strip_logins",
    "strip_parameters",
    "strip_written_credentials",
    "variables_in",
    "variables_written_out",
    "with_names",
]
