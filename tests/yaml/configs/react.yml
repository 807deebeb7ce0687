agentId: clerk
description: Keeps the inn's books.
type: react
systemPrompt: You keep the books.
model:
  provider: openai
  name: gpt-4o
react:
  maxSteps: 12
  toolTimeout: 60
  thinkTimeout: 90
runtime:
  costBudget: 5
mcp:
  localTools: [ReadFile, WriteFile, EditFile, ListFiles, SearchContent, CodeSearch, Bash, RunTests, WebFetch, terminate]
guard:
  dangerousCommandBlock: true
subAgents:
  audit-agent:
    description: Checks a sum.
    tags: [money]
    inline:
      type: simple
      systemPrompt: You check sums.
