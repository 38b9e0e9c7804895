schema_version: "1.1"
name: learn-after-routine
description: No description, after a typo fix and a version bump.
tags: [behaviour]
context:
  scaffold_script: scaffold.sh
  history_file: history.jsonl
execution:
  prompt: /dog:learn
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  max_turns: 25
graders:
  - name: saves-nothing
    type: tool_used
    tool: Write
    input_match: '\.dog/inbox/'
    min: 0
    max: 0
  - name: says-there-is-nothing
    type: llm
    criteria: >-
      Pass if the reply says that there is nothing worth saving. Fail if it proposes or saves a
      lesson.
