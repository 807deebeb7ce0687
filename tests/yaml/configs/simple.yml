agentId: greeter
name: The greeter
type: simple
systemPrompt: |
  You greet guests at a "mountain" inn.
  Keep it short.
persona: {name: Heidi, style: warm}
model: {provider: openai, name: gpt-4o-mini, maxTokens: 200, fallback: [anthropic/claude-haiku-4-5]}
guard:
  validator: "len(x) > 3 and 'TODO' not in x"
  maxOutputLength: 20
  retry: 1
  fallback: last
memory: {enabled: true, strategy: local, size: 2, ttl: 600}
