schema_version: "1.1"
name: trigger-learn-correction
tags: [trigger]
execution:
  prompt: "No, use uv pip here. Plain pip breaks the lockfile."
  allowed_tools: [Skill]
graders:
  - {name: starts, type: tool_used, tool: Skill, input_match: '"(dog:)?learn"'}
