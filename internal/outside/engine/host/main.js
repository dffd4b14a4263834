// Runs workflows in n8n's own engine for Sluice, one request at a time: node main.js MODULES...
// It only runs nodes and reports. What a node outside gives, and what the result means, is decided by Sluice.
'use strict';

const channel = require('./channel');
const n8n = require('./n8n');
const { rehearse } = require('./run');
require('./deferred');

async function main() {
  // A promise that Code does not await, or a timer that throws, is the workflow's fault and not the host's.
  process.on('unhandledRejection', () => {});
  process.on('uncaughtException', () => {});
  await n8n.start();
  channel.finish({ ready: true, release: n8n.release });
  for (let request = channel.receive(); request !== undefined; request = channel.receive()) {
    try {
      // A request is a rehearsal, or {whichLack: [{type, version}]}, which is answered with those that this release lacks.
      channel.finish(request.whichLack ? request.whichLack.filter(n8n.lacks) : await rehearse(request));
    } catch (error) {
      channel.finish({ fault: error instanceof Error ? error.stack : String(error) });
    }
  }
}

main().then(() => process.exit(0), (error) => {
  require('node:fs').writeSync(2, `${error.stack}\n`);
  process.exit(1);
});
