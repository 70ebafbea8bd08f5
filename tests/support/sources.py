"""Reads files as a batch does, and makes PDFs."""

import io
import json

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject, NumberObject

from notecoder.sources.reading import Reader
from notecoder.sources.walk import files_at


def notes_at(path, columns=None, order=None, encoding=None):
    reader = Reader(columns, order, encoding)
    return [note for file in files_at([str(path)]) for note in reader.notes_in(file)]


def read(file, content, **options):
    file.write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return notes_at(file, **options)


def _dictionary(**members):
    kinds = {str: lambda name: NameObject(f"/{name}"), int: NumberObject}
    return DictionaryObject(
        {NameObject(f"/{k}"): kinds.get(type(v), lambda same: same)(v) for k, v in members.items()}
    )


def _stream(content, **members):
    stream = DecodedStreamObject()
    stream.set_data(content)
    stream.update(_dictionary(**members))
    return stream


def pdf_of(*pages):
    """A page is its text, or None for a scan."""
    writer = PdfWriter()
    font = _dictionary(
        Type="Font", Subtype="Type1", BaseFont="Helvetica", Encoding="WinAnsiEncoding"
    )
    for text in pages:
        page = writer.add_blank_page(612, 792)
        if text is None:
            size = {"Width": 800, "Height": 1000, "BitsPerComponent": 1}
            image = _stream(bytes(100_000), Subtype="Image", ColorSpace="DeviceGray", **size)
            resources = _dictionary(XObject=_dictionary(Scan=writer._add_object(image)))
            content = "612 0 0 792 0 0 cm /Scan Do"
        else:
            resources = _dictionary(Font=_dictionary(F=font))
            lines = " ".join(f"({line}) Tj 0 -14 Td" for line in text.split("\n"))
            content = f"BT /F 12 Tf 72 720 Td {lines} ET"
        contents = writer._add_object(_stream(content.encode("cp1252")))
        page.update(_dictionary(Resources=resources, Contents=contents))
    writer.write(file := io.BytesIO())
    return file.getvalue()
