"""Assembles the commands, and turns a user's mistake into a message with no traceback."""

import errno
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, NoReturn, TextIO

import typer

import auction_core
from auction_core import AuctionError, AuctionWarning, tools
from auction_core._cli import (
    check,
    compare,
    demo,
    findings,
    improving,
    inspection,
    modelling,
    report,
    scaffold,
    shipping,
    tariffs,
)
from auction_core._cli.options import PluginFiles, taking_plugins

_COMMANDS: dict[str, Callable[..., Any]] = {
    "demo": demo.demo,
    "fit": modelling.fit,
    "predict": modelling.predict,
    "evaluate": modelling.evaluate,
    "select": improving.select,
    "findings": findings.findings,
    "show": modelling.show,
    "report": report.report,
    "explain": shipping.explain,
    "why": shipping.why,
    "export": shipping.export,
    "import": tariffs.import_tables,
    "refit": tariffs.refit,
    "drift": tariffs.drift,
    "compare": compare.compare,
    "check": check.check,
    "config": inspection.config,
    "schema": inspection.schema,
    "plugins": inspection.plugins,
    "new-plugin": scaffold.new_plugin,
}


def _print_version(asked: bool) -> None:
    if asked:
        print(auction_core.__version__)
        print(
            "predictor: compiled (Cython)"
            if auction_core.COMPILED
            else "predictor: general (slower; reinstall with a C compiler for the Cython kernels)"
        )
        raise typer.Exit


def _root(
    context: typer.Context,
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, help="Print the version, and the predictor."
        ),
    ] = False,
    plugin: PluginFiles = None,
) -> None:
    """Readable models for text and tables, with false discoveries controlled."""
    context.with_resource(tools.using_plugins(plugin or ()))


def build_app() -> typer.Typer:
    app = typer.Typer(
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    commands = {name: taking_plugins(command) for name, command in _COMMANDS.items()}
    for package, name, command in tools.plugin_commands():
        if flaw := "it is taken" if name in commands else _flaw(command):
            _say(f"warning: the command {name!r} of {package} is ignored: {flaw}")
        else:
            commands[name] = command
    for name, command in commands.items():
        _mount(app, name, command)
    return app


def main(arguments: Sequence[str] | None = None) -> None:
    _write_utf8()
    try:
        try:
            with _notes_on_stderr():
                build_app()(args=arguments, prog_name="auction")
        finally:
            sys.stdout.flush()  # Or else a failure would come at exit, as a traceback.
    except AuctionError as error:
        _give_up(f"error: {error}")
    except MemoryError:
        _give_up("error: out of memory; offer fewer features, or lower auction.sample")
    except BrokenPipeError:  # The reader, such as `head`, has all that it wants.
        _give_up(1)
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.ENOMEM, errno.EIO):
            raise
        _give_up(f"error: cannot write {error.filename or 'the output'}: {error.strerror}")


def _give_up(status: str | int) -> NoReturn:
    try:
        sys.stdout.flush()
    except OSError:
        _silence(sys.stdout)
    sys.exit(status)


def _silence(stream: TextIO) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def _mount(app: typer.Typer, name: str, command: Callable[..., Any]) -> None:
    if isinstance(command, typer.Typer):
        app.add_typer(command, name=name)
    else:
        app.command(name)(command)


def _flaw(command: Callable[..., Any]) -> str | None:
    """Why typer cannot build a plugin's command, which would otherwise stop every command."""
    try:
        _mount(trial := typer.Typer(add_completion=False), "trial", command)
        typer.main.get_command(trial)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
    return None


def _write_utf8() -> None:
    """Results are data, so their encoding must not depend on the locale."""
    for name in ("stdout", "stderr"):
        if (stream := getattr(sys, name)) is None:  # The shell closed it.
            setattr(sys, name, stream := Path(os.devnull).open("w"))  # noqa: SIM115
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(encoding="utf-8", errors="backslashreplace")


def _say(message: str) -> None:
    """A fit goes on though nobody reads its notes any more."""
    try:
        print(message, file=sys.stderr, flush=True)
    except OSError:
        _silence(sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        _say(record.getMessage())


@contextmanager
def _notes_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("auction"), _Notes()
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        with warnings.catch_warnings(action="default", category=AuctionWarning):
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            yield
    finally:
        logger.removeHandler(handler)
