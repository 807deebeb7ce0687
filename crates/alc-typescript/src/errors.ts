// What alc throws, and what a tool throws to say how its call ended.

/** A coded error. `alc explain CODE` says more. */
export class AlcError extends Error {
  override name = 'AlcError';

  constructor(
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** The call failed, and had no effect. The model sees the message. */
export class ToolError extends Error {
  override name = 'ToolError';
}

/** The call may have taken effect. Unless the tool only reads, a person sees the message. */
export class UnknownOutcome extends Error {
  override name = 'UnknownOutcome';
}
