"""The functions that settings name as `module:function`."""

import pkgutil
from collections.abc import Callable
from typing import Any, cast

from reviewlens.consumer.settings import SettingsError, flag


def import_function(setting: str, path: str) -> Callable[..., Any]:
    """The function at `path`, or an error that names the setting."""
    try:
        function = pkgutil.resolve_name(path)
    except Exception as error:
        raise SettingsError(
            f"{flag(setting)}: cannot import {path} ({type(error).__name__}: {error}); "
            "install its module or add its folder to PYTHONPATH"
        ) from error
    if not callable(function):
        raise SettingsError(f"{flag(setting)}: {path} is not a function")
    return cast(Callable[..., Any], function)
