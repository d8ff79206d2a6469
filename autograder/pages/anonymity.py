"""Keep names and ids out of a page that a class may see.

A whole name or an id always goes. So does one part of a name, unless it is an ordinary word that is
used as one: "Will not stop" and "the Board" stay, and "Copied from Will" does not.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from html import escape, unescape
from itertools import pairwise, permutations, product
from pathlib import Path
from typing import Any, NamedTuple

from autograder.checks.results import CheckResult, Step

BLANK = "…"
_LONG = 5  # letters or digits, which are too many to be met by chance
_MOST_JOINED = 10  # words, in one name or id

# Letters that Unicode does not take apart, and the other way to write some without their accents.
_PLAIN = str.maketrans(dict(zip("łøđðħıŧ", "loddhit", strict=True), æ="ae", œ="oe", þ="th"))
_SPELT_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "ø": "oe", "å": "aa", "đ": "dj"})

_UNSPACED = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # scripts in which each sign may be a word
_WORD = re.compile(rf"\\[nrt]|(\d+|[{_UNSPACED}]|(?:[^\W\d_{_UNSPACED}]|[\u0300-\u036f])+)")
_JOINER = re.compile(r"[\s,._'’@+#-]{0,3}")
_QUOTED = re.compile(r"""(?<!\w)b?(['"])((?:\\.|(?!\1)[^\\\n])*)(?:\1(?!\w)|$)""")
_SENTENCE_START = re.compile(r"(?:^|[.!?:\n])[\W\d]*$")
_ARTICLE = re.compile(r"(?i)\b(?:the|an?|each|every|your|its|new|empty|one|no)\W+$")
_IN_MARKUP = re.compile(r'(?<=>)[^<]+|(?<=aria-label=")[^"]+')


class Known(NamedTuple):
    name: str
    ids: list[str]  # of every kind


class Word(NamedTuple):
    start: int
    end: int
    text: str
    key: str


class Anonymiser:
    def __init__(self, people: Iterable[Known], given: str) -> None:
        """`given` is all that the instructor wrote, which tells what words the subject has."""
        self._wholes: set[str] = set()
        self._parts: set[str] = set()
        for person in people:
            self._learn(person)
            self._learn(person._replace(name=_spelt_out(person.name)))
        self._given, words = given, _words(given)
        common = Path(__file__).with_name("ordinary_words.txt").read_text(encoding="utf-8")
        self._ordinary = {*common.split(), *(w.key for w in words if w.text == w.text.lower())}
        self._spelled = {word.text for word in words}
        self._terms = {word.text for word in words if not _starts_sentence(given, word)}
        self._literals = {quoted[2] for quoted in _QUOTED.finditer(given)}
        self._rare = {key for key in self._wholes | self._parts if len(key) > _LONG}
        self._rare -= self._ordinary

    def _learn(self, person: Known) -> None:
        names = [key for key in map(_key, person.name.split()) if key]
        ids = {part for each in person.ids for part in (each, each.partition("@")[0]) if part}
        ids |= {number for each in ids for number in re.findall(rf"\d{{{_LONG},}}", each)}
        self._parts |= {*names, *map(_key, ids), *map(_key, re.split(r"[\s-]", person.name))}
        self._parts |= {each.lstrip("0") for each in ids if each.isdecimal()}
        self._wholes |= {_key(each) for each in ids if not each.isalpha()}
        if len(names) > 1:
            self._wholes |= {"".join(names), "".join([names[-1], *names[:-1]])}
        for first, second in permutations(names, 2):
            self._wholes.add(first + second)
        for name, each in product(names, map(_key, ids)):
            self._wholes |= {name + each, each + name}

    def knows(self, text: str) -> bool:
        """Whether this, as a whole, is somebody's name or id."""
        return _key(text) in self._wholes or _key(text) in self._parts

    def scrubbed(self, text: str) -> str:
        """A string in quotes is taken for a student's, unless the assignment has the same one."""
        quotes = [q.span(2) for q in _QUOTED.finditer(text) if q[2] not in self._literals]
        return self._without_names(text, quotes)

    def markup(self, html: str) -> str:
        """Scrub a picture's text and labels, and leave its coordinates alone."""

        def scrubbed(match: re.Match[str]) -> str:
            return escape(self.scrubbed(unescape(match[0])))

        return _IN_MARKUP.sub(scrubbed, html)

    def example(self, check: CheckResult) -> CheckResult:
        """A student's own code, messages and results can hold their name, or their friend's."""
        message = check.message.partition(":")[0] if check.lines else check.message
        return replace(
            check, lines=[], advice="", printed="", exhibits=[], message=self.scrubbed(message),
            title=self.scrubbed(check.title), hint=self.scrubbed(check.hint),
            looks_like=self.scrubbed(check.looks_like), steps=list(map(self._step, check.steps)),
        )  # fmt: skip

    def _step(self, step: Step) -> Step:
        outcome = f"raised {step.raised}" if step.raised else step.outcome
        scenes = self._data(step.actual), self._data(step.expected)
        return Step(self.scrubbed(step.call), self.scrubbed(outcome), *scenes)

    def _data(self, value: Any) -> Any:
        """Scrub a scene, any part of which may be a student's result."""
        if isinstance(value, dict):
            return {self._data(key): self._data(item) for key, item in value.items()}
        if isinstance(value, tuple | list):
            return tuple(map(self._data, value))
        if isinstance(value, str) and value.isalpha() and value not in self._literals:
            return self._without_names(value, [(0, len(value))])
        if isinstance(value, str):
            return self.scrubbed(value)
        is_id = isinstance(value, int) and len(str(value)) >= _LONG and self.knows(str(value))
        return BLANK if is_id else value

    def _without_names(self, text: str, theirs: list[tuple[int, int]]) -> str:
        """`theirs` are the spans that a student wrote, in which no word counts as ordinary."""
        words = list(map(self._as_in_the_roster, _words(text)))
        spans = list(self._whole_names(text, words))
        for word in words:
            is_theirs = any(start <= word.start < end for start, end in theirs)
            if self._is_name(text, word, is_theirs):
                spans.append((word.start, word.end))
        kept, place = [], 0
        for start, end in sorted(spans):
            if start >= place:
                kept += [text[place:start], BLANK]
            place = max(place, end)
        return "".join(kept) + text[place:]

    def _as_in_the_roster(self, word: Word) -> Word:
        """Take Müller for Mueller, where the roster spells it so."""
        key = _key(_spelt_out(word.text))
        return word._replace(key=key) if key in self._parts else word

    def _whole_names(self, text: str, words: list[Word]) -> Iterator[tuple[int, int]]:
        """Find names and ids of several words, such as "Wu, Li", "li.wu@x.org" or "s1"."""
        for place, first in enumerate(words):
            run = [first]
            for word in words[place + 1 : place + _MOST_JOINED]:
                if not _are_joined(run[-1], text[run[-1].end : word.start], word):
                    break
                run.append(word)
                if self._is_whole_name(text, run):
                    yield first.start, word.end

    def _is_whole_name(self, text: str, run: list[Word]) -> bool:
        key, phrase = "".join(word.key for word in run), text[run[0].start : run[-1].end]
        if key.isdecimal() and len(key) <= _LONG:
            return False
        if key not in self._wholes:
            return key in self._parts and " " not in phrase  # "in a" is not Ina
        is_plain = all(word.key in self._ordinary and word.key.isalpha() for word in run)
        if not (is_plain and any(word.text.islower() for word in run)):
            return True
        in_a_sentence = phrase in self._given or _ARTICLE.search(_before(text, run[0]))
        return phrase.islower() and not in_a_sentence  # "the board will" is not Will Board

    def _is_name(self, text: str, word: Word, is_theirs: bool) -> bool:
        if is_theirs and self._hides_a_name(word, is_cut=text.startswith(BLANK, word.end)):
            return True
        if word.key not in self._parts and word.key not in self._wholes:
            return False
        if word.key.isdecimal():
            is_a_figure = len(word.key) < 3 or (word.key in self._ordinary and not is_theirs)
            return len(word.key) >= _LONG or not is_a_figure
        if len(word.key) == 1 and word.key.isascii():
            return False
        return is_theirs or word.key not in self._ordinary or self._reads_as_a_name(text, word)

    def _hides_a_name(self, word: Word, is_cut: bool) -> bool:
        """Whether a name is inside this word, or began where a long value was cut short."""
        if is_cut and len(word.key) > 2 and any(key.startswith(word.key) for key in self._parts):
            return True
        return len(word.key) > _LONG and any(key in word.key for key in self._rare)

    def _reads_as_a_name(self, text: str, word: Word) -> bool:
        """Whether an ordinary word that is also somebody's name is used here as the name."""
        if word.text.islower() or word.text in self._terms:
            return False
        if _ARTICLE.search(_before(text, word)):
            return False
        goes_on = re.match(r" +\w", text[word.end :]) or word.text in self._spelled
        return not (_starts_sentence(text, word) and goes_on)


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    """The same in any letter case, with or without accents and punctuation."""
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_PLAIN)
    return "".join(c for c in letters if c.isalnum())


def _spelt_out(text: str) -> str:
    return unicodedata.normalize("NFC", text.casefold()).translate(_SPELT_OUT)


def _words(text: str) -> list[Word]:
    """Runs of letters, and of digits. A capital after a small letter starts another."""
    words = []
    for run in (match for match in _WORD.finditer(text) if match[1]):
        humps = (n for n in range(run.start() + 1, run.end()) if _is_hump(text[n - 1], text[n]))
        for start, end in pairwise([run.start(), *humps, run.end()]):
            words.append(Word(start, end, text[start:end], _key(text[start:end])))
    return words


def _is_hump(before: str, letter: str) -> bool:
    return before.islower() and letter.isupper()


def _are_joined(first: Word, gap: str, second: Word) -> bool:
    if first.key.isdecimal() and second.key.isdecimal():  # a list of numbers is not an id
        return gap in ("-", " ", "_")
    return bool(_JOINER.fullmatch(gap))


def _before(text: str, word: Word) -> str:
    return text[max(0, word.start - 20) : word.start]


def _starts_sentence(text: str, word: Word) -> bool:
    return bool(_SENTENCE_START.search(_before(text, word)))
