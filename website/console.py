"""A `console` block: commands after `$ `, and what they print. Its button copies the commands."""

from __future__ import annotations

from html import escape


def console_block(source: str, *details: object, **options: object) -> str:
    """The generator calls this for each block; zensical.toml names it."""
    commands, rows, goes_on = [], [], False
    for line in source.split("\n"):
        if goes_on or line.startswith("$ "):
            command = line if goes_on else line[2:]
            prompt = "" if goes_on else '<span class="prompt">$ </span>'
            commands.append(command)
            rows.append(f"{prompt}<b>{escape(command)}</b>")
            goes_on = line.endswith("\\")
        else:
            rows.append(escape(line))
    copied, shown = escape("\n".join(commands) or source), "\n".join(rows)
    return (
        f'<div class="highlight console" data-copy="{copied}"><pre><code>{shown}</code></pre></div>'
    )
