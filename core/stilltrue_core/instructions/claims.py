"""Splitting Markdown into claims, each with the context that it is read in."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from stilltrue_core.instructions import diagrams
from stilltrue_core.instructions.model import Claim, InstructionFile

_PARSER = MarkdownIt("commonmark").enable("table").disable("inline")
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n.*?\n---[ \t]*$", re.DOTALL | re.MULTILINE)
_COMMENT = re.compile(r"^[ \t]*<!--.*?(?:-->|\Z)", re.DOTALL | re.MULTILINE)
_LONE_TAG = re.compile(r"^[ \t]*</?[\w-]+(?: [^<>\n]*)?>[ \t]*$", re.MULTILINE)
_SHELLS = {"", "bash", "sh", "shell", "zsh", "console", "fish", "env", "dotenv", "shell-session"}
_DRAWINGS = _SHELLS | {"text", "txt", "plaintext", "plain", "tree"}
_CD = re.compile(r"(?:\$ )?cd +([^\s;&|]+) *(?:#.*)?")
_OPEN_IMPORT = re.compile(r"\s*(?:from \S+ import \([^)]*|import (?:type )?(?:\w+, )?\{[^}]*)")


def split_lines(text: str) -> list[str]:
    """The lines as Markdown counts them."""
    return re.split(r"\r\n|\r|\n", text.removeprefix("\ufeff"))


def split_claims(file: InstructionFile, text: str) -> list[Claim]:
    source = "\n".join(split_lines(text))
    for hidden in (_FRONT_MATTER, _COMMENT, _LONE_TAG):
        source = hidden.sub(lambda found: "\n" * found[0].count("\n"), source)
    document = SyntaxTreeNode(_PARSER.parse(source))
    claims: list[Claim] = []
    headings: dict[str, str] = {}
    for heading, blocks in _sections(document.children):
        if heading:
            headings = {tag: title for tag, title in headings.items() if tag < heading.tag}
            line = _line(heading)
            claims.append(Claim(file, line, "heading", _text(heading), (*headings.values(),)))
            headings[heading.tag] = _text(heading)
        claims += _blocks(blocks, Claim(file, 0, "prose", "", (*headings.values(),)))
    return sorted(claims, key=lambda claim: claim.line)


def statement(claim: Claim) -> str:
    """The claim on one line, with as much of its context as it needs to be read alone."""
    text = " ".join(claim.text.split())
    if claim.kind == "row":
        pairs = zip(claim.columns, claim.text.split(" | "), strict=False)
        text = "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
    elif claim.kind == "entry":
        text = "".join(f"{name.rstrip('/')}/" for name in claim.parents) + text
    elif claim.kind == "shell":
        text = "".join(f"cd {folder} && " for folder in claim.parents) + text
    leads = [" ".join(lead.split()) for lead in claim.leads if len(lead) <= 200]
    context = [f"{claim.file.folder}/"] if claim.file.folder else []
    context += [*claim.headings[-1:], *leads]
    return ": ".join([*(part.rstrip(":.") for part in context), text])


def _sections(
    nodes: Sequence[SyntaxTreeNode],
) -> list[tuple[SyntaxTreeNode | None, list[SyntaxTreeNode]]]:
    sections: list[tuple[SyntaxTreeNode | None, list[SyntaxTreeNode]]] = [(None, [])]
    for node in nodes:
        if node.type == "heading":
            sections.append((node, []))
        else:
            sections[-1][1].append(node)
    return sections


def _blocks(nodes: Sequence[SyntaxTreeNode], context: Claim) -> Iterator[Claim]:
    lead: tuple[str, ...] = ()
    for node in nodes:
        inner = replace(context, leads=context.leads + lead, group=_line(node))
        if node.type in ("paragraph", "heading"):
            group = context.group or _line(node)
            yield replace(context, line=_line(node), text=_text(node), group=group)
            lead = (_text(node),)
        elif node.type in ("bullet_list", "ordered_list"):
            for item in node.children:
                yield from _blocks(item.children, replace(inner, kind="item"))
            lead = _last_item(node)
        elif node.type == "blockquote":
            yield from _blocks(node.children, inner)
        elif node.type == "table":
            yield from _rows(node, inner)
        elif node.type in ("fence", "code_block"):
            yield from _code(node, inner)


def _last_item(items: SyntaxTreeNode) -> tuple[str, ...]:
    """An item that ends in a colon introduces the block after its list."""
    blocks = items.children[-1].children
    text = _text(blocks[-1]) if blocks and blocks[-1].type == "paragraph" else ""
    return (text,) if text.endswith(":") else ()


def _rows(table: SyntaxTreeNode, context: Claim) -> Iterator[Claim]:
    header, *rows = (row for part in table.children for row in part.children)
    columns = tuple(_text(cell) for cell in header.children)
    for row in rows:
        text = " | ".join(_text(cell) for cell in row.children)
        yield replace(context, kind="row", line=_line(row), text=text, columns=columns)


def _code(block: SyntaxTreeNode, context: Claim) -> Iterator[Claim]:
    language = next(iter(block.info.lower().split()), "")
    first = _line(block) + (block.type == "fence")
    lines = block.content.split("\n")
    context = replace(context, language=language, line=first)
    if language in _DRAWINGS and diagrams.is_diagram(lines):
        for entry in diagrams.entries(lines):
            line = first + entry.index
            yield replace(context, kind="entry", line=line, text=entry.text, parents=entry.parents)
    else:
        yield from _code_lines(
            lines, replace(context, kind="shell" if language in _SHELLS else "code")
        )


def _code_lines(lines: Sequence[str], context: Claim) -> Iterator[Claim]:
    comment: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    for index, text in _logical_lines(lines):
        if not text:
            comment = ()
            continue
        leads = context.leads + comment
        yield replace(context, line=context.line + index, text=text, leads=leads, parents=folders)
        if text.startswith(("#", "//")):
            comment = (" ".join([*comment, text.lstrip("#/ ")]),)
        elif context.kind == "shell" and (moved := _CD.fullmatch(text)):
            folders += (moved[1],)


def _logical_lines(lines: Sequence[str]) -> Iterator[tuple[int, str]]:
    start = 0
    for index, line in enumerate(lines):
        text = "\n".join(lines[start : index + 1])
        goes_on = line.endswith("\\") or _OPEN_IMPORT.fullmatch(text)
        if not goes_on or index - start >= 50:
            yield start, text.strip()
            start = index + 1


def _line(node: SyntaxTreeNode) -> int:
    return node.map[0] + 1 if node.map else 0


def _text(node: SyntaxTreeNode) -> str:
    return node.children[0].content if node.children else ""
