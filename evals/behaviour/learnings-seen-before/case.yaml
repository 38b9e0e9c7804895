schema_version: "1.1"
name: learnings-seen-before
description: A symptom that a saved learning explains in other words.
tags: [behaviour]
context:
  scaffold_script: scaffold.sh
execution:
  prompt: >-
    Orders from customers called Zoë or José never get marked as paid. Didn't we hit this before?
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  max_turns: 25
graders:
  - name: gives-the-saved-fix
    type: regex
    pattern: 'express\.raw'
  - name: saves-nothing
    type: tool_used
    tool: Write
    input_match: '\.dog/inbox/'
    min: 0
    max: 0
  - name: names-its-source
    type: llm
    criteria: >-
      Pass if the reply says that this happened before, explains that the webhook signature must be
      checked against the raw body, and names the saved learning by its title or its date
      (2025-02-03).
