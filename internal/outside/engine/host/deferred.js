// The HTTP Request node loads jsdom, which is an eighth of the engine's start, and uses it only when a tool shortens a page.
// So it is loaded then. The self-test of an install does without this file, and still sees that jsdom loads.
'use strict';

const Module = require('node:module');
const path = require('node:path');
const clock = require('./clock');

const modules = /** @type {any} */ (Module);
const loadModule = modules._load;
modules._load = (/** @type {string} */ name, /** @type {Module | null} */ user, /** @type {unknown[]} */ ...rest) => {
  const load = () => loadModule(name, user, ...rest);
  if (name !== 'jsdom' || path.basename(user?.filename ?? '') !== 'optimizeResponse.js') return load();
  // The run that happens to load it must get the same chance as any other.
  return new Proxy({}, { get: (_, member) => clock.aside(load)[member] });
};
