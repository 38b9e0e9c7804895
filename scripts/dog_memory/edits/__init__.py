"""How CLAUDE.md files, docs and skills change: preview, apply, undo."""
