// The conformance suite starts its servers on every interface. Loaded first, this keeps them local.
// The suite reads a port at once, and `listen` with a host would bind only later.
import { Server } from 'node:net';

/** @type {(...args: unknown[]) => void} */
const bind = Reflect.get(Server.prototype, '_listen2');

/**
 * @this {Server}
 * @param {...unknown} args An address, a port, the version of IP, and more.
 */
function bindToLoopback(...args) {
  bind.call(this, '127.0.0.1', args[1], 4, ...args.slice(3));
}

Reflect.set(Server.prototype, '_listen2', bindToLoopback);
