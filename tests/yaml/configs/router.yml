agentId: desk
type: router
model: {provider: openai, name: gpt-4o}
router:
  classifier:
    prompt: Say "urgent", "not urgent" or "no".
  routes:
    urgent:
      systemPrompt: You act at once.
    not urgent:
      type: chain
      chain: {steps: [{prompt: You take your time.}]}
    no: We cannot help with that.
  default:
    systemPrompt: You ask what they mean.
