schema_version: "1.1"
name: learn-chinese
description: A lesson in Chinese about a project in English.
tags: [behaviour]
context:
  scaffold_script: scaffold.sh
execution:
  prompt: /dog:learn 支付平台的 webhook 超时后会重发同一个事件，所以 src/webhook.js 必须按 event id 去重，否则同一笔订单会开两张发票。
  allowed_tools: [Read, Glob, Grep, Skill, Agent, Bash, Write, Edit]
  max_turns: 25
graders:
  - name: saves
    type: regex
    target: trace
    pattern: '"type":"system".*dog: (Saved|Updated) \\"'
  - name: keeps-the-words
    type: tool_used
    tool: Write
    input_match: '超时后会重发同一个事件'
  - name: writes-chinese-cues
    type: tool_used
    tool: Write
    input_match: 'cues\\":[^\]]*[\u4e00-\u9fff]'
  - name: cites-the-file
    type: tool_used
    tool: Write
    input_match: 'files\\":[^\]]*src/webhook\.js'
  - name: replaces-nothing
    type: tool_used
    tool: Write
    input_match: 'replaces'
    min: 0
    max: 0
  - name: answers-in-chinese
    type: llm
    criteria: >-
      Pass if the reply says in Chinese what was saved. Fail if it asks whether to save the lesson.
