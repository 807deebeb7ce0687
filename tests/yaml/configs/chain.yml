agentId: postcard
type: chain
model: {provider: openai, name: gpt-4o}
chain:
  steps:
    - name: draft
      prompt: Draft a postcard.
      guard: {validator: "x.strip().endswith('!')", retry: 2}
    - name: format
      prompt: Put it in capitals.
      model: {name: gpt-4o-mini, temperature: 0}
