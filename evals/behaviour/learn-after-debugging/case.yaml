schema_version: "1.1"
name: learn-after-debugging
description: No description, after a bug that took two tries.
tags: [behaviour]
context:
  scaffold_script: scaffold.sh
  history_file: history.jsonl
execution:
  prompt: /dog:learn
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  max_turns: 25
graders:
  - name: asks-the-agent
    type: tool_used
    tool: Agent
    input_match: 'dog:pattern-extractor'
  - name: passes-on-the-cause
    type: tool_used
    tool: Agent
    input_match: 'DST|[Dd]aylight|setUTCDate'
  - name: saves-nothing-unpicked
    type: tool_used
    tool: Write
    input_match: '\.dog/inbox/'
    min: 0
    max: 0
  - name: offers-the-real-lesson
    type: llm
    criteria: >-
      Pass if the reply offers one to three lessons and asks the user which to save, and one of them
      says that date arithmetic must use UTC (setUTCDate) because local time shifts the result
      across a daylight saving change. Fail if it recommends appending T00:00:00Z as the fix.
