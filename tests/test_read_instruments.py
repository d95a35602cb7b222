"""Files laid out as instruments, loggers and archives write them. The numbers in them are made up."""

import re

import numpy as np
import pytest

import lsqkit as lk

X = [0.5, 1.5, 2.5, 3.5, 4.5, 5.5]
Y = [2.31, 4.07, 6.4, 7.95, 10.25, 12.06]
NAN = np.nan
UNNAMED = ("column 1", "column 2")


def rows(pattern):
    return "".join(pattern.format(x=x, y=y, i=i) + "\n" for i, (x, y) in enumerate(zip(X, Y), 1))


def commas(text):
    return text.replace(".", ",")


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "data").write_bytes(content if isinstance(content, bytes) else content.encode())
        return lk.read(tmp_path / "data", **options)

    return read


SETTINGS = ["Record Length,6.0e+00", "Sample Interval,1.0e+00", ",", "Source,CH1", ",", ","]
LABVIEW = (
    "LabVIEW Measurement\t\nWriter_Version\t2\nOperator\tAnn\nDate\t2024/03/17\nTime\t09:47:02.101\n"
    "***End_of_Header***\t\n\t\nChannels\t3\t\t\t\nSamples\t6\t6\t6\t\nDate\t2024/03/17\t2024/03/17\t2024/03/17\t\n"
    "Y_Unit_Label\tV\tV\tV\t\nX0\t0.0E+0\t0.0E+0\t0.0E+0\t\nDelta_X\t1.0\t1.0\t1.0\t\n"
    "***End_of_Header***\t\t\t\t\nX_Value\tA\tB\tC\tComment\n"
)
JASCO = "TITLE\tdye\nDATA TYPE\t\nDATE\t24/03/17\nDELTAX\t1\nXUNITS\tNANOMETERS\nYUNITS\tABSORBANCE\n"
JASCO_END = "##### Extended Information\n[Comments]\nSample name\tdye\nAccumulation\t10\nBand width\t2 nm\nCell\t1 cm\n"
OCEAN = "Data from dye.txt Node\n\nDate: Sun Mar 17 09:05:00 CET 2024\nIntegration Time (sec): 1.0E-1\nPixels: 6\n"

# Each layout, with the names under which X and Y must be found.
LAYOUTS = {
    "settings beside the data": (
        "".join(f"{setting},,  {x},  {y},\n" for setting, x, y in zip(SETTINGS, X, Y)),
        ("column 4", "column 5"),
    ),
    "Tektronix": ("Model,MSO2024\nFirmware Version,1.25\n\nLabel,\nTIME,CH1\n" + rows("{x:e},{y}"), ("TIME", "CH1")),
    "Keysight": ("x-axis,1\nsecond,Volt\n" + rows("{x:+E},{y:+E}"), ("x-axis", "1")),
    "Keysight, two channels": ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{x:+E},{y:+E},0"), ("x-axis", "1")),
    "Rigol": ("X,CH1,CH2,Start,Increment,\nSequence,Volt,Volt,-1e-3,1e-6\n" + rows("{i},{x},{y},"), ("CH1", "CH2")),
    "Rigol, older": ("X,CH1,\nSecond,Volt,\n" + rows("{x:e},{y:e},"), ("X", "CH1")),
    "Rigol, newer": ("Time(s),CH1V,t0 =-1e-3, tInc = 1e-9,\n" + rows("{x},{y},,"), ("Time(s)", "CH1V")),
    "Siglent": (
        "Record Length,Analog:6\nVertical Scale,CH1: 0.05\nHorizontal Scale, 0.00001\nSecond,Volt\n" + rows("{x},{y}"),
        ("Second", "Volt"),
    ),
    "Siglent, newer": (
        "Vertical Units,V,\nModel,SDS\nSource,CH1\nSecond,Value\n" + rows("{x},{y}"),
        ("Second", "Value"),
    ),
    "LeCroy": (
        "LECROYWR,23077,Waveform\nSegments,1,SegmentSize,6\nSegment,TrigTime,TimeSinceSegment1\n"
        "#1,17-Mar-2024 09:05:00,0\nTime,Ampl\n" + rows("{x},{y}"),
        ("Time", "Ampl"),
    ),
    "PicoScope": ("Time,Channel A\n(ms),(V)\n\n" + rows("{x},{y}"), ("Time", "Channel A")),
    "LabVIEW": (LABVIEW + rows("{x}\t{y}\t1.5\t2.5\tOK"), ("X_Value", "A")),
    "LabVIEW, no x": (commas(LABVIEW + rows("\t{x}\t{y}\t2.5")), ("A", "B")),
    "LabVIEW, idle channel": (LABVIEW + rows("{x}\t\t{y}\t"), ("X_Value", "B")),
    "JASCO": (JASCO + "XYDATA\n" + rows("{x}\t{y}") + "\n" + JASCO_END, UNNAMED),
    "JASCO, CSV": ((JASCO + "MAXY\t12.06\nXYDATA\n" + rows("{x}\t{y}\t300") + JASCO_END).replace("\t", ","), UNNAMED),
    "settings and no marker": (JASCO + "NPOINTS\t6\n" + rows("{x}\t{y}"), UNNAMED),
    "settings that end in words": (JASCO + rows("{x}\t{y}"), UNNAMED),
    "settings narrower than the data": ("Gain,2\nMode,fast\n" + rows("{x},{y},1"), UNNAMED),
    "Shimadzu": ('"dye - RawData"\n"Wavelength nm.","Abs."\n' + rows("{x},{y}"), ("Wavelength nm.", "Abs.")),
    "Cary": (
        "dye,,\nWavelength (nm),Abs,\n"
        + rows("{x},{y},")
        + "\ndye,\nCollection Time: 3/17/2024 9:05\nStart (nm)  800\n",
        ("Wavelength (nm)", "Abs"),
    ),
    "Ocean Optics": (OCEAN + ">>>>>Begin Spectral Data<<<<<\n" + rows("{x}\t{y}") + ">>>>>End Data<<<<<\n", UNNAMED),
    "Ocean Optics, commas": (commas(OCEAN + ">>>>>Begin Spectral Data<<<<<\n" + rows("{x}\t{y}")), UNNAMED),
    "JCAMP": ("##TITLE=dye\n##NPOINTS=6\n##XYPOINTS=(XY..XY)\n" + rows("{x}, {y}") + "##END=\n", UNNAMED),
    "JCAMP, spaces": ("##TITLE=blue dye\n##XYDATA= (X++(Y..Y))\n" + rows("{x} {y}") + "##END=\n", UNNAMED),
    "PerkinElmer": ("PE IR\n#HDR\n-1\n-1\n#GR\nCM-1\n%T\n1.0\n0.0\n#DATA\n" + rows("{x}\t{y}"), UNNAMED),
    "Vernier": (
        "Vernier Format 2\nrun.cmbl 3/17/2024 9:05:00 .\nRun 1\nTime\tForce\nt\tF\ns\tN\n\n" + rows("{x}\t{y}"),
        "tF",
    ),
    "PASCO": (commas('"Time (s) Run #1";"F (N) Run #1"\n' + rows("{x};{y}")), ("Time (s) Run #1", "F (N) Run #1")),
    "PASCO, run above": ("Run #1\tRun #1\nTime (s)\tF (N)\n" + rows("{x}\t{y}"), ("Time (s)", "F (N)")),
    "Tracker": ("mass A\nt\ty\n" + rows("{x:E}\t{y:E}"), "ty"),
    "labelled readings": (rows("temp:{x}C  humidity:{y}%  ms:{i}"), ("temp", "humidity")),
    "labels and spaces": ("DHT test!\n" + rows("Air temp = {x} *C Humidity = {y} %"), ("Air temp", "Humidity")),
    "labels and commas": (rows("T:{x},V:{y}"), "TV"),
    "labels and tabs": (rows("Humidity: {x} %\tTemperature: {y}°C 70.5°F"), ("Humidity", "Temperature")),
    "labels and bars": ("Ready.\n" + rows("d: {x} cm | v: {y} m/s"), "dv"),
    "a failed reading": (rows("T: {x}, H: {y}").replace("\nT: 2.5", "\nFailed to read the sensor!\nT: 2.5"), "TH"),
    "serial monitor": (rows("09:05:0{i}.123 -> {x},{y}"), ("column 2", "column 3")),
    "serial monitor, names": ("09:05:00.001 -> a,b\n" + rows("09:05:0{i}.123 -> {x},{y}"), "ab"),
    "serial monitor, greeting": ("09:05:00.001 -> Starting up\n" + rows("09:05:0{i}.123 -> T: {x} H: {y}"), "TH"),
    "serial monitor, tabs": (rows("09:05:0{i}.123 -> {x}\t{y}"), ("column 2", "column 3")),
    "stamped log": (rows("03/17/2024 09:05:0{i} {x}C, {y}C"), ("column 2", "column 3")),
    "stamp in brackets": (rows("[2024-03-17 09:05:0{i}] {x},{y}"), ("column 2", "column 3")),
    "a log cut at both ends": ("7\n" + rows("{x} {y}") + "6.\n", UNNAMED),
    "R": ('"t" "h"\n' + rows('"{i}" {x} {y}'), "th"),
    "R, commas": ('"t","h"\n' + rows('"{i}0",{x},{y}'), "th"),
    "R, no quotes": ("t\th\tk\n" + rows("plant{i}\t{x}\t{y}\t1"), "th"),
    "R, named rows": ('"t" "h"\n' + rows('"plant {i}" {x} {y}'), "th"),
    "R, write.csv": ('"","t","h"\n' + rows('"{i}",{x},{y}'), "th"),
    "R, printed": ("    t     h\n" + rows("{i} {x} {y:5}"), "th"),
    "NOAA": ("# Please cite us\n#\n#  year   mean   unc\n" + rows("  200{i}  {x}  {y}"), ("mean", "unc")),
    "NOAA, CSV": ("# Data are free, but cite us\n#\nyear,mean,unc\n" + rows("200{i},{x},{y}"), ("mean", "unc")),
    "NOAA, buoy": ("#YY  MM WSPD WVHT TIDE\n#yr  mo m/s  m  ft\n" + rows("2024 0{i} {x} {y} MM"), ("WSPD", "WVHT")),
    "NOAA, index": (
        " 2001 2006\n" + rows(" 200{i} 1.0 {x} {y}") + " -99.99\n Index from the PSL\n",
        ("column 3", "column 4"),
    ),
    "a sentence in a comment": ("# Lake level record\n" + rows("{x} {y} 1"), UNNAMED),
    "a phrase in a comment": ("# values in metres\n" + rows("{x} {y} 1"), UNNAMED),
    "a citation in a comment": ("# Cite Smith 2020\n" + rows("{x} {y} 1"), UNNAMED),
    "a sentence with a comma": ("# made today, with care\n" + rows("{x},{y}"), UNNAMED),
    "a title between spaces": ("Stretch of wire\n" + rows("{x} {y} 1"), UNNAMED),
    "a short title between spaces": ("Spring test\n" + rows("{x} {y} 1"), UNNAMED),
    "commas in a comment": ("% Drift check\n% Day, Mean offset\n\n" + rows("  {x}   {y}"), ("Day", "Mean offset")),
    "GISS": (
        "   Index in 0.01 degrees   base period: 1951-1980\n\n         AnnMean\nYear  Jan  Feb D-N\n"
        + rows("188{i} {x:4} {y:5}****").replace("\n1884", "\n\n         AnnMean\nYear  Jan  Feb D-N\n1884")
        + "Year  Jan  Feb D-N\n\nDivide by 100 to get degrees.\nExample  --  Table Value :  40\n",
        ("Jan", "Feb"),
    ),
    "GISS, CSV": ("Land-Ocean: Global Means\nYear,Jan,Feb,D-N\n" + rows("188{i},{x},{y},***"), ("Jan", "Feb")),
    "World Bank": (
        '"Data Source","Indicators",\n\n"Last Updated Date","2024-03-17",\n\n"Country","Code","1960","1961","1962",\n'
        + rows('"Land, {i}","L{i}","","{x}","{y}",'),
        ("1961", "1962"),
    ),
    "World Bank, DataBank": (
        "Country,1990 [YR1990],2000 [YR2000],2010 [YR2010]\n"
        + rows("Land {i},..,{x},{y}")
        + ",,,\n,,,\nData from database: Indicators,,,\nLast Updated: 03/17/2024,,,\n",
        ("2000 [YR2000]", "2010 [YR2010]"),
    ),
    "dates as names": ("site,2024-01-01,2024-02-01\n" + rows("s{i},{x},{y}"), ("2024-01-01", "2024-02-01")),
    "fenced": ("```csv\nid,t,h\n" + rows("s{i},{x},{y}") + "```\n", "th"),
    "constants below": ("t,h\n" + rows("{x},{y}") + ",\nmass,\n12.5g,\n0.98,\n", "th"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_data_are_found_under_their_names(read, layout):
    content, names = LAYOUTS[layout]
    table = read(content)
    for name, expected in zip(names, (X, Y)):
        if name:
            assert name in list(table) and table[name].tolist() == expected


def test_units_come_with_the_readings(read):
    assert dict(read(LAYOUTS["Keysight"][0]).units) == {"x-axis": "second", "1": "Volt"}
    assert dict(read(LAYOUTS["labelled readings"][0]).units) == {"temp": "C", "humidity": "%", "ms": ""}


def test_what_is_left_out_is_noted(read):
    assert "Skipped row 2: Sequence,Volt,Volt,-1e-3,1e-6" in read(LAYOUTS["Rigol"][0]).notes
    assert "Skipped row 3: Failed to read" in read(LAYOUTS["a failed reading"][0]).notes
    assert "No row was taken for names" in read(LAYOUTS["JASCO"][0]).notes


def test_names_stand_over_their_columns(read):
    table = read(
        "# Please cite us\n#     mean level   peak inflow\n#        (m)        (m3/s)\n"
        + rows("200{i}      {x}        {y:5}")
    )
    assert dict(table.units) == {"column 1": "", "mean level": "m", "peak inflow": "m3/s"}


def test_full_fields_that_touch_are_set_apart(read):
    table = read("year    a     b\n2001 1.25-99.99\n2002 2.50******\n2003 3.75  4.50\n")
    np.testing.assert_array_equal(list(table.values()), [[2001, 2002, 2003], [1.25, 2.5, 3.75], [-99.99, NAN, 4.5]])


def test_asterisks_may_fill_several_fields(read):
    table = read("year    a    b    c\n2001   12   13   14\n2002   15**********\n")
    np.testing.assert_array_equal([table["a"], table["b"], table["c"]], [[12, 15], [13, NAN], [14, NAN]])


def test_whole_degrees_are_readings(read):
    table = read("2024-03-17 09:05:00 61C, 45%\n2024-03-17 09:05:20 60C, 46%\n")
    assert (table["column 2"].tolist(), table.units["column 2"]) == ([61, 60], "C")


def test_codes_are_not_taken_for_readings(read):
    table = read("well,locus,h\n1A,chr1:500,2.5\n2A,chr2:70,3.5\n1B,chr2:90,4.5\n")
    assert (table["well"].tolist(), table["locus"][0]) == (["1A", "2A", "1B"], "chr1:500")


def test_readings_of_two_kinds_are_not_mixed_in_one_column(read):
    with pytest.raises(ValueError, match="Row 2, column 'T' holds 'H: 2.31'"):
        read(rows("T: {x}\nH: {y}"))


@pytest.mark.parametrize(
    ("content", "name"),
    [
        ("Gain,2\nReads,10\n\nwell,h\n" + rows("A{i},{y}"), "h"),
        ("t,k\n1,2\n3,4\n\nt,h\n" + rows("{x},{y}"), "h"),
        ("Sample,blue dye\n" + rows("{x},{y},1"), "column 2"),
        ("Plate,one\nwell,h\n" + rows("A{i},{y}"), "h"),
        ("site,1,2\n" + rows("s{i},{x},{y}"), "2"),
    ],
)
def test_the_header_that_a_message_advises_works(read, content, name):
    with pytest.raises(ValueError, match="header=") as refusal:
        read(content)
    advised = int(re.search(r"header=(\d+)", str(refusal.value))[1])
    assert read(content, header=advised)[name].tolist() == Y


@pytest.mark.parametrize(
    ("layout", "header", "name"), [("LabVIEW, no x", 15, "B"), ("R", 1, "h"), ("Keysight", 1, "1"), ("Rigol", 1, "CH2")]
)
def test_naming_the_row_of_names_changes_nothing(read, layout, header, name):
    assert read(LAYOUTS[layout][0], header=header)[name].tolist() == Y


def test_a_comment_that_reads_as_a_sentence_can_be_asked_for(read):
    assert list(read("# Time height error\n" + rows("{x} {y} 1"), header=1)) == ["Time", "height", "error"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_with_no_names_the_numbers_are_the_same(read, layout):
    if not layout.startswith("World Bank") or "DataBank" in layout:  # where years would count as data
        assert Y in [values.tolist() for values in read(LAYOUTS[layout][0], header=0).values()]


@pytest.mark.parametrize(
    ("top", "foot", "marker", "value"),
    [
        ("# Missing months are denoted by -99.99\n", "", "-99.99", NAN),
        ("NODATA_value -9999\n", "", "-9999", NAN),
        ("", " -99.99\n Index from the PSL\n", "-99.99", NAN),
        ("# missing: -999\n", "", "-999.5", -999.5),
        ("# The offset is -999\n", "", "-999", -999),
        ("", "", "-99.99", -99.99),
    ],
)
@pytest.mark.parametrize("repeats", [1, 1000])
def test_a_number_is_a_gap_if_the_file_says_so(read, top, foot, marker, value, repeats):
    table = read(f"{top}t h k\n" + (rows("{x} {y} 1") + f"6.5 {marker} 1\n") * repeats + foot)
    np.testing.assert_array_equal(table["h"], [*Y, value] * repeats)


@pytest.mark.parametrize(
    ("pattern", "names"),
    [
        ("{x},{y}", UNNAMED),
        ("2024-03-1{i},{y}", UNNAMED),
        ("{i},{y}", ("Operator", "Yield")),
        ("Ann,{y}", ("Operator", "Yield")),
    ],
)
def test_an_operator_names_only_a_column_that_could_list_people(read, pattern, names):
    assert tuple(read("Operator,Yield\n" + rows(pattern))) == names


def test_a_source_far_above_the_data_gives_no_names(read):
    assert tuple(read("Source,Census\n\nRevised,2021-06-30\n\n" + rows("{x},{y}"))) == UNNAMED


def test_long_lists_of_settings_take_no_rows_from_the_data(read):
    settings = "Gain: 2\n" * 150
    assert read(settings + rows("{x}\t{y}") * 200 + settings)["column 2"].tolist() == Y * 200
