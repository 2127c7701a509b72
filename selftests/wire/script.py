# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
"""Reads scripts. README.md describes the language."""
import collections
import re

Script = collections.namedtuple("Script", "name path lines")
Statement = collections.namedtuple("Statement", "where text delay verb words options")


def load(path):
    """Blank lines part the scripts of a file, and a script's opening comment is its name."""
    lines = enumerate(path.read_text().splitlines() + [""], 1)
    title, body = [], []
    for number, line in lines:
        code, _, comment = (part.strip() for part in line.partition("//"))
        if code:
            body.append((number, code))
        elif comment and not body:
            title.append(comment)
        elif not comment:
            if body:
                yield Script(f"{path.stem}: {' '.join(title)}", path, body)
            title, body = [], []


def value_of(text):
    try:
        return int(text, 0)
    except ValueError:
        return text


def values_of(words):
    for word in words:
        first, dots, last = word.partition("..")
        if dots:
            yield from range(int(first, 0), int(last, 0) + 1)
        else:
            yield value_of(word)


def matching_end(lines, start):
    depth = 0
    for index in range(start, len(lines)):
        depth += lines[index][1].startswith("for ") - (lines[index][1] == "end")
        if not depth:
            return index
    raise SyntaxError(f"line {lines[start][0]}: 'for' has no 'end'")


def statements(path, lines, variables):
    """Unrolls the loops and evaluates the {expressions}."""
    index = 0
    while index < len(lines):
        number, text = lines[index]
        text = re.sub(r"{(.*?)}", lambda match: str(eval(match[1], dict(variables))), text)
        first, verb, *rest = text.split() + [""] * (" " not in text)
        if first == "for":
            end = matching_end(lines, index)
            for value in values_of(rest[1:]):
                yield from statements(path, lines[index + 1:end], {**variables, verb: value})
            index = end
        else:
            pairs = [word.split("=", 1) for word in rest if "=" in word]
            yield Statement(f"{path.name}:{number}", text, float(first), verb,
                            [word for word in rest if "=" not in word],
                            {key: value_of(value) for key, value in pairs})
        index += 1
