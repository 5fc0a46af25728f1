"""One line for a mistake on the command line. Where it is a habit from pngquant, it names ours."""

import re

import click

_EFFORT = "--effort fast, default or best"
_QUALITY = (
    "one SSIMULACRA2 score: --quality 70 for the smallest file that reaches it, "
    "or --min-quality 70 to refuse less"
)
#: What to use in place of each of pngquant's options.
FROM_PNGQUANT = {
    "--ext": "--in-place to replace files, or -o to name the output",
    "-s": _EFFORT,
    "--skip-if-larger": "--keep-original with -o; --in-place never grows a file",
    "--nofs": "--dither none",
    "--ordered": "--dither none or --dither ordered",
    "--floyd": "--dither-strength",
    "--map": "--palette",
    "-Q": _QUALITY,
}


def quality_range(text: str) -> str | None:
    """Advice, if `text` is a range of qualities such as 65-80."""
    if re.fullmatch(r"\d+-\d*", text):
        return f"the range {text} is pngquant's; give {_QUALITY}"
    return None


def explained(error: click.ClickException, arguments: list[str]) -> str:
    """The message for an `error` that these `arguments` caused."""
    if isinstance(error, click.NoSuchOption) and error.ctx:
        name = error.option_name
        command = error.ctx.command.name
        if name in FROM_PNGQUANT and command == "compress":
            return f"{name} is pngquant's; use {FROM_PNGQUANT[name]}"
        if error.ctx.parent is None:
            advice = f", and use {FROM_PNGQUANT[name]}" if name in FROM_PNGQUANT else ""
            return f"no option {name} here; start with a command, as in `kmquant compress`{advice}"
    if isinstance(error, click.BadParameter) and error.param and "--quality" in error.param.opts:
        for advice_on_range in (quality_range(a.removeprefix("--quality=")) for a in arguments):
            if advice_on_range:
                return f"--quality: {advice_on_range}"
    return " ".join(error.format_message().split())
