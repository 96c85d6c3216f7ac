"""The formats of files, by the ends of their names."""

ARCHIVES = (".zip", ".gz")
DELIMITED = (".csv", ".tsv", ".txt", ".tab", ".psv", ".dat")
WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
PARQUET = (".parquet", ".geoparquet", ".pq")
TABLES = (*DELIMITED, *WORKBOOKS, *PARQUET)
GEOJSON = (".geojson", ".topojson", ".json", ".geojsonl", ".geojsons", ".ndjson", ".jsonl")
# A basket or a sequence on each line.
LINES = ("", ".txt", ".dat", ".fimi", ".basket", ".spmf", ".seq")
# These can hold several sheets or layers.
CONTAINERS = (*WORKBOOKS, ".gpkg", ".gdb", ".sqlite", ".json", ".topojson", ".kml", ".kmz", ".gml", ".gpx")
# What counts as data among the members of an archive. GDAL reads more.
KNOWN = frozenset([*TABLES, *GEOJSON, *LINES[1:], *CONTAINERS, ".gz", ".shp", ".dbf", ".fgb", ".mif", ".dxf"])
DOCUMENTS = (".pdf", ".doc", ".docx", ".rtf", ".md", ".htm", ".html", ".xml", ".png", ".jpg", ".qml", ".lyr")
# The files that belong to another of the same name.
COMPANIONS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".dbf": (".cpg",),
    ".tab": (".dat", ".map", ".id", ".ind"),
    ".mif": (".mid",),
    ".gml": (".xsd", ".gfs"),
}
