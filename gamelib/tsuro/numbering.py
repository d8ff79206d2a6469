"""The course's names for things: data only, so that any assignment can be given it."""

SIZE = 10
PORTS = "ABCDEFGH"  # clockwise, from the left of the north side
DEGREES = (0, 90, 180, 270)
COLOURS = ("white", "black", "red", "green", "blue")  # oldest player first

# The four paths of each tile, before any rotation.
PATHS = (
    "AE BF CH DG",  # 0
    "AE BF CG DH",  # 1
    "AF BE CH DG",  # 2
    "AE BD CG FH",  # 3
    "AH BC DE FG",  # 4
    "AE BC DH FG",  # 5
    "AE BC DG FH",  # 6
    "AD BG CF EH",  # 7
    "AD BF CG EH",  # 8
    "AD BE CH FG",  # 9
    "AD BE CG FH",  # 10
    "AD BC EH FG",  # 11
    "AC BH DF EG",  # 12
    "AC BH DE FG",  # 13
    "AC BG DF EH",  # 14
    "AC BG DE FH",  # 15
    "AC BF DH EG",  # 16
    "AC BF DG EH",  # 17
    "AC BE DH FG",  # 18
    "AC BE DG FH",  # 19
    "AC BD EH FG",  # 20
    "AC BD EG FH",  # 21
    "AB CH DG EF",  # 22
    "AB CH DF EG",  # 23
    "AB CH DE FG",  # 24
    "AB CG DH EF",  # 25
    "AB CG DF EH",  # 26
    "AB CG DE FH",  # 27
    "AB CF DH EG",  # 28
    "AB CF DG EH",  # 29
    "AB CE DH FG",  # 30
    "AB CE DG FH",  # 31
    "AB CD EH FG",  # 32
    "AB CD EG FH",  # 33
    "AB CD EF GH",  # 34
)
