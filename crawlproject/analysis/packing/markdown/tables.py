"""Reshapes tables into the plain grids that Markdown has, and takes apart those that only lay out a page."""

from turbohtml import Element, Text

from crawlproject.analysis.packing.markdown.dom import child_elements, text_element
from crawlproject.analysis.packing.markdown.syntax import VERBATIM

_ROLES = {"table": "table", "row": "tr", "cell": "td", "columnheader": "th", "rowheader": "td"}
_PARTS = "thead, tbody, tfoot, tr, td, th, caption"
# Spans could blow a small table up to any size.
_MAX_SPAN = 100
_MAX_GROWTH = 10
_JAVADOC_COLUMNS = 4


def simplify(root: Element) -> None:
    for element in root.select("div[role=table], div[role=table] [role]"):
        element.tag = _ROLES.get(element.attr("role") or "", element.tag)
    for table in reversed(root.select("table")):
        rows = [
            cells for row in table.select("tr") if (cells := _cells(row)) and row.closest("table") == table
        ]
        if _is_layout(table, rows) or not _square(table, rows):
            for part in [it for it in table.select(_PARTS) if it.closest("table") == table]:
                part.tag = "div"
            table.tag = "div"
    for grid in root.select("div.summary-table"):
        _javadoc_table(grid)


def _cells(row: Element) -> list[Element]:
    return [it for it in child_elements(row) if it.tag in ("td", "th")]


def _javadoc_table(grid: Element) -> None:
    """Javadoc writes a table as a flat run of cells, which only its style sheet breaks into rows."""
    cells = child_elements(grid)
    width = sum(it.has_class("table-header") for it in cells[:_JAVADOC_COLUMNS])
    if width and len(cells) % width == 0 and grid.select_one("table") is None:
        _keep_lines(grid)
        grid.tag = "table"
        for index, cell in enumerate(cells):
            cell.tag = "th" if index < width else "td"
        for start in range(0, len(cells), width):
            grid.append(row := Element("tr"))
            row.extend(cells[start : start + width])


def _is_layout(table: Element, rows: list[list[Element]]) -> bool:
    if not rows or table.attr("role") == "presentation" or table.select_one("table") is not None:
        return True
    if all(len(row) == 1 for row in rows):
        return True
    has_header = any(cell.tag == "th" for row in rows for cell in row)
    return (
        not has_header
        and table.select_one("h1, h2, h3" if len(rows) > 1 else "h1, h2, h3, p, pre, ul") is not None
    )


def _square(table: Element, rows: list[list[Element]]) -> bool:
    """Give the table one header row and a cell for each place. False if that would take too many cells."""
    grid: list[dict[int, Element | None]] = [{} for _ in rows]
    room = _MAX_GROWTH * sum(map(len, rows)) + _MAX_SPAN
    for y, row in enumerate(rows):
        x = 0
        for cell in row:
            while x in grid[y]:
                x += 1
            columns = range(x, x + _span(cell, "colspan"))
            for covered in grid[y : y + _span(cell, "rowspan")]:
                covered.update(dict.fromkeys(columns))
                room -= len(columns)
            if room < 0:
                return False
            grid[y][x] = cell
    width = max(max(row) for row in grid) + 1
    if width * len(grid) > _MAX_GROWTH * sum(map(len, rows)) + _MAX_SPAN:
        return False
    _keep_lines(table)
    if (caption := table.select_one("caption")) is not None:
        caption.tag = "p"
        table.insert_before(caption)
    has_header = (
        all(cell.tag == "th" or not cell.text.strip() for cell in rows[0])
        or rows[0][0].closest("thead") is not None
    )
    new_rows = []
    for y, places in enumerate(grid):
        old_row = rows[y][0].parent
        row_id = old_row.attr("id") if isinstance(old_row, Element) else None
        new_rows.append(new_row := Element("tr", {"id": row_id} if row_id else {}))
        for x in range(width):
            cell = places.get(x) or Element("td")
            cell.tag = "th" if has_header and y == 0 else "td"
            new_row.append(cell)
    table.clear()
    table.extend(new_rows)
    return True


def _span(cell: Element, name: str) -> int:
    if (value := cell.attr(name)) is None:
        return 1
    del cell.attrs[name]
    value = value.strip()[:6]
    return min(max(int(value), 1), _MAX_SPAN) if value.isascii() and value.isdigit() else 1


def _keep_lines(table: Element) -> None:
    """A cell stands on one line of Markdown, in which only <br> starts a new one."""
    if table.select_one("pre, p, li, dd, br") is None:
        return
    for block in table.select("pre"):
        lines = block.text.splitlines()
        block.clear()
        block.tag = "p"
        for index, line in enumerate(lines):
            block.extend([Element("br")] if index else [])
            block.append(text_element("code", line.replace("  ", "\xa0\xa0")))
    for following in table.select("p + p, li + li, dd + dt"):
        following.insert(0, Element("br"))
    for item in table.select("li"):
        item.insert(1 if item.previous_sibling and item.select_one("br") else 0, Text("• "))
    for holder in table.select("ul, ol, li"):
        holder.tag = "div"
    for line_break in table.select("br"):
        line_break.replace_with(text_element(VERBATIM, "<br>"))
