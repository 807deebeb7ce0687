agentId: panel
type: parallel
model: {provider: openai, name: gpt-4o}
parallel:
  agents:
    - {name: optimist, systemPrompt: You see the good.}
    - {name: pessimist, systemPrompt: You see the bad.}
  merge: custom
  mergePrompt: Weigh both views.
guard: {maxOutputLength: 100, fallback: empty}
