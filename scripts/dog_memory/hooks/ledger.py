"""The earlier name of ConversationLog, until its users have moved."""

from dog_memory.hooks.event import ConversationLog

Ledger = ConversationLog
