"""What mkdocs does to the pages, which are written to be read in the repository too."""

import posixpath
import re
from pathlib import Path

from pygments.formatters import HtmlFormatter


def on_page_markdown(markdown, page, **_):
    """The site has only the manual, so a link to the rest of the repository becomes its text."""

    def kept(link):
        target = posixpath.join(posixpath.dirname(page.file.src_uri), link[2])
        return link[1] if posixpath.normpath(target).startswith("..") else link[0]

    return re.sub(r"(?<!!)\[([^\]]+)\]\((\.\./[^)]*)\)", kept, markdown)


def on_post_build(config):
    """Code is coloured as the site is built, so that it needs no script from the network."""
    with Path(config.site_dir, "site/style.css").open("a", encoding="utf-8") as sheet:
        sheet.write(HtmlFormatter(style="friendly").get_style_defs(".codehilite"))
