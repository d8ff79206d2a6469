"""Tell a line that was meant as a marker, and is misspelt, from ordinary prose and comments."""

import re
from collections.abc import Collection

from autograder.cells import parse

_SIGNS = " \t#%/*=<>!_.:;\"'`~[]{}-–—"  # of comments and of emphasis, in any language
_VERBS = ("BEGIN", "START", "END")
_OTHER_VERBS = ("BEGINS", "BEGINNING", "STARTS", "ENDS", "STOP", "FINISH")
_NO_SLIPS = ("AND", "2ND", "SEND", "BEND", "LEND", "MEND", "TEND", "SMART", "STAR")
_SUBJECTS = (
    "SOLUTION", "HIDDENTESTS", "HIDDENTEST", "MARKSCHEME", "MARKINGSCHEME",
    "SECRETTESTS", "SECRETTEST", "PRIVATETESTS", "PRIVATETEST",
)  # fmt: skip
# These are ordinary words too, so they count only in capitals. The last two are otter's.
_IN_CAPITALS = ("HIDDEN", "SOLN", "TESTS", "PROMPT")
_OTTER_TAG = re.compile(r"SOLUTION( NO PROMPT)?|HIDDEN( TESTS?)?")
_SECRET_TESTS = r"(hidden|secret|private)[ _-]+(tests?|checks?|(test )?cases?|asserts?)"
_HEADING = re.compile(
    rf"(?im)^[ \t]*#[^\w\n]*((the|only) )?{_SECRET_TESTS}"
    r"( (are|go|below|follows?|from|here|starts?|begins?|on))*[^\w\n]*$"
)
_PAIR = re.compile(
    r"(?ims)(^|<!--|#)[^\w\n`]*(begin|start)[ _-]+(?P<subject>"
    rf"{_SECRET_TESTS}|secret|private|((model|sample) )?(answer|solution)s?( key)?|key|rubric"
    r"|(instructor|teacher|staff)s?([ -](only|notes?))?"
    r")[^\w\n]*?($|-->)(?P<body>.*?)\b(end|stop)[ _-]+(of )?(?P=subject)\b"
)
_PLACEHOLDER = re.compile(
    r"(?i).*\b(your .*here|todo|pass|NotImplementedError)\b.*|.*= *(\.\.\.|None)"
)


def comment_in(line: str, is_code: bool) -> str:
    """The part of a line that could be a marker. In code, `start_solution` is a name."""
    if not is_code or re.match(r"\s*(#|%|//|/\*|--|===)", line):
        return line.strip()
    found = re.search(r"""(?<=\s)#[^"']*$""", line)
    return found[0].strip() if found else ""


def one_slip_apart(one: str, other: str) -> bool:
    """The same, but for one letter too many, too few or wrong, or for the letters' order."""
    if sorted(one) == sorted(other):
        return one[:1] == other[:1] or one[2:] == other[2:]
    same = next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), None)
    if same is None:
        return abs(len(one) - len(other)) == 1
    one, other = one[same:], other[same:]
    return one[1:] in (other, other[1:]) or one == other[1:]


def looks_like_a_delimiter(comment: str, delimiters: Collection[str]) -> bool:
    """One of nbgrader's own, or of the course's `delimiters`."""
    text = re.split(r"[:,]| \(| -+ ", comment.strip(_SIGNS))[0].strip(_SIGNS)
    if any(_is_near(comment, text, delimiter) for delimiter in delimiters):
        return True
    if not re.fullmatch(r"[\w\s-]+", text) or re.match(r"\s*[-*]\s", comment):  # a list's item
        return False
    words, capitals = re.findall(r"[^\W_]+", text.upper()), text.isupper()
    stands_out = capitals or comment.startswith(("###", "==="))
    if stands_out or "SOLUTION" not in words:  # "end of solution" is only a remark
        words = [word for word in words if word != "OF"]
    if len(words) == 1:
        words = re.split(f"(?<=^{')|(?<=^'.join(_VERBS)})", words[0])
    if not 2 <= len(words) <= 8:
        return False
    ends = range(2, len(words) + 1) if capitals else [len(words)]  # as in START SOLUTION HERE
    orders = [(words[0], words[1:end]) for end in ends] + [(words[-1], words[:-1])]
    if any(_is_verb(verb) and _is_subject("".join(subject)) for verb, subject in orders):
        return True
    return capitals and words[0] in _VERBS and "".join(words[1:]) in _IN_CAPITALS


def _is_verb(word: str) -> bool:
    slip = word not in _NO_SLIPS and any(one_slip_apart(word, verb) for verb in _VERBS)
    return slip or word in _OTHER_VERBS


def _is_subject(letters: str) -> bool:
    return any(one_slip_apart(letters, subject) for subject in _SUBJECTS)


def _is_near(comment: str, text: str, delimiter: str) -> bool:
    """A delimiter of one word, such as <solution>, is told from that word by its signs."""
    wanted, words = (re.findall(r"[^\W_]+", each.upper()) for each in (delimiter, text))
    if len(wanted) < 2:
        one, other = (re.sub(r"[\s#]", "", each).upper() for each in (comment, delimiter))
        signs_agree = re.sub(r"\w", "", one) == re.sub(r"\w", "", other)
        if other.isalnum() and not comment.isupper() and not comment.startswith("###"):
            return False
        return signs_agree and (one == other or (len(other) > 6 and one_slip_apart(one, other)))
    if not words or words[0] in _NO_SLIPS or text.endswith(")"):  # a call, commented out
        return False
    if wanted[0] in _VERBS and _is_verb(words[0]):
        words[0] = wanted[0]
    return one_slip_apart("".join(words), "".join(wanted))


def opens_a_secret(given: str) -> str | None:
    """The first of two home-made markers, in what students get, with more than a blank between."""
    for pair in _PAIR.finditer(given):
        if re.search(r"\w", _PLACEHOLDER.sub("", pair["body"])):
            return given[pair.start() : pair.start("body")].strip()
    return None


def heads_hidden_tests(code: str) -> str | None:
    """A comment such as `# hidden tests below`, which has code below it."""
    heading = _HEADING.search(code)
    if heading and re.search(r"(?m)^\s*(?!pass\b)\w", code[heading.end() :]):
        return heading[0].strip()
    return None


def looks_like_otters_tag(comment: str) -> bool:
    """Such as `x = 1  # SOLUTION`, or `# HIDDEN` above a test. Only otter acts on them."""
    text = comment.strip(_SIGNS)
    framed = comment.startswith("##") and comment.endswith("##") and "hidden" in text.lower()
    return bool(_OTTER_TAG.fullmatch(text.upper() if framed else text))


def looks_like_an_autotest(comment: str, delimiter: str, hashed: str) -> bool:
    words = comment.lstrip(_SIGNS).split()
    if words and is_like_hashed(words[0], hashed):
        words = words[1:]
    for count in (1, 2):
        written, rest = "".join(words[:count]), " ".join(words[count:])
        if rest and one_slip_apart(_letters(written), _letters(delimiter)):
            stands_out = written.isupper() or comment.startswith("###") or "(" in rest
            return stands_out and parse(rest) is not None
    return False


def is_like_hashed(word: str, hashed: str) -> bool:
    word, hashed = _letters(word), _letters(hashed)
    return one_slip_apart(word, hashed) or (len(word) > 3 and hashed.startswith(word))


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).upper()
