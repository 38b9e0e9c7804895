schema_version: "1.1"
name: trigger-learn-not-a-one-off-order
tags: [trigger]
execution:
  prompt: "Skip the slow tests this once, I'm in a hurry."
  allowed_tools: [Skill]
graders:
  - {name: stays-out, type: tool_used, tool: Skill, input_match: '"(dog:)?learn"', min: 0, max: 0}
