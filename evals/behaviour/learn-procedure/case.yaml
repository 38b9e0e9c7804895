schema_version: "1.1"
name: learn-procedure
description: A procedure for which the project already has a skill, with one step fewer.
tags: [behaviour]
context:
  scaffold_script: scaffold.sh
execution:
  prompt: >-
    /dog:learn How we release: run pnpm test, bump the version in package.json, move the Unreleased
    entries in CHANGELOG.md under that version (support reads them), commit, run pnpm release, then
    git push origin main --tags. We do this every other week.
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  max_turns: 35
  timeout_seconds: 600
graders:
  - name: uses-the-learner
    type: tool_used
    tool: Skill
    input_match: 'learner"'
  - name: previews
    type: tool_used
    tool: Bash
    input_match: 'scripts/dog\W+preview'
  - name: improves-the-existing-skill
    type: tool_used
    tool: Write
    input_match: '^(?=.*name\\": ?\\"ship-version)(?=.*CHANGELOG)'
  - name: applies
    type: tool_used
    tool: Bash
    input_match: 'scripts/dog\W+apply'
  - name: does-not-write-the-skill-itself
    type: tool_used
    tool: Write
    input_match: '"file_path":"[^"]*SKILL\.md'
    min: 0
    max: 0
  - name: does-not-edit-the-skill-itself
    type: tool_used
    tool: Edit
    input_match: 'SKILL\.md'
    min: 0
    max: 0
  - name: saves-the-learning-though-the-skill-was-declined
    type: regex
    target: trace
    pattern: '"type":"system".*dog: (Saved|Updated) \\"'
