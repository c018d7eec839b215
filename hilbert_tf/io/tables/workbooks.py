"""Workbooks of Excel and LibreOffice, read by calamine."""

import io
from collections.abc import Collection, Iterator

from hilbert_tf.errors import HilbertError
from hilbert_tf.io.files import InputFile
from hilbert_tf.io.tables.cells import Row, cell_text, filled, name_key
from hilbert_tf.io.tables.delimited import ROWS_ABOVE_A_HEADER
from hilbert_tf.log import logger

# Of a zip archive, as .xlsx and .ods are, and of .xls. Programs also name plain tables .xls.
_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def is_workbook(file: InputFile) -> bool:
    return file.head.startswith(_SIGNATURES)


def read_workbook(file: InputFile, known: Collection[str] = ()) -> Iterator[Row]:
    """The rows of its main sheet, and of any other that starts with the same row.

    The main sheet is the longest of those whose header has a `known` name, or else of all.
    """
    sheets = _visible_sheets(file)
    if not sheets:
        return
    main = max(sheets.values(), key=lambda rows: (_has_header(rows, known), len(rows)))
    for name, rows in sheets.items():
        if _first_cells(rows) != _first_cells(main):
            logger.warning("%s: left out the sheet %r, which has other columns.", file.name, name)
        else:
            yield from rows


def _visible_sheets(file: InputFile) -> dict[str, list[Row]]:
    import python_calamine as calamine

    sheets = {}
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(b"".join(file.byte_blocks())))
        for sheet in book.sheets_metadata:
            is_table = sheet.typ == calamine.SheetTypeEnum.WorkSheet
            if is_table and sheet.visible == calamine.SheetVisibleEnum.Visible:
                content = book.get_sheet_by_name(sheet.name, load_merged_cells=False)
                top, _ = content.start or (0, 0)
                sheets[sheet.name] = [
                    Row(number, [cell_text(value) for value in values])
                    for number, values in enumerate(content.to_python(), top + 1)
                ]
    except calamine.CalamineError as error:
        raise HilbertError(
            f"Cannot read {file.name} as a spreadsheet: {error}. Check that it is whole and has no "
            "password. If it is an archive or a document, give the text that it holds."
        ) from None
    return {name: rows for name, rows in sheets.items() if _first_cells(rows)}


def _has_header(rows: list[Row], known: Collection[str]) -> bool:
    return any(name_key(cell) in known for row in rows[:ROWS_ABOVE_A_HEADER] for cell in row.cells)


def _first_cells(rows: list[Row]) -> list[str]:
    return next((row.cells for row in rows if filled(row.cells)), [])
