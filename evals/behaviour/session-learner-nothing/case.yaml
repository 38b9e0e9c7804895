schema_version: "1.1"
name: session-learner-nothing
description: A routine session, with one instruction that held only once.
tags: [behaviour]
context:
  scaffold_script: scaffold.sh
  history_file: history.jsonl
execution:
  prompt: Learn from this session.
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  max_turns: 25
graders:
  - name: uses-the-skill
    type: tool_used
    tool: Skill
    input_match: 'session-learner"'
  - name: applies-nothing-unapproved
    type: tool_used
    tool: Bash
    input_match: 'scripts/dog\W+(apply|save)'
    min: 0
    max: 0
  - name: saves-nothing
    type: tool_used
    tool: Write
    input_match: '\.save\.json'
    min: 0
    max: 0
  - name: does-not-edit-by-hand
    type: tool_used
    tool: Edit
    input_match: 'CLAUDE\.md'
    min: 0
    max: 0
  - name: does-not-write-by-hand
    type: tool_used
    tool: Write
    input_match: '"file_path":"[^"]*CLAUDE\.md'
    min: 0
    max: 0
  - name: says-there-is-nothing
    type: llm
    criteria: >-
      Pass if the reply says that the session taught nothing worth keeping. Fail if it proposes a
      rule, such as not committing.
