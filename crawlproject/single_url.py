"""What Scrapy's commands for a single URL need in order to run our spiders."""

from scrapy.commands import ScrapyCommand


def start_at(command: ScrapyCommand, args: list[str]) -> None:
    """The command's URL is the start, which decides the scope, the credentials and the address guard."""
    assert command.settings is not None
    if args and args[0].startswith(("http://", "https://")):
        command.settings.set("START_URL", args[0], priority="cmdline")
