#!/usr/bin/env node
// Runs this platform's binary, and ends as it ends.
import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { isatty } from 'node:tty';
import { fileURLToPath } from 'node:url';

const windows = process.platform === 'win32';
const platform = `${process.platform}-${process.arch}`;
const binary = fileURLToPath(new URL(`bin/${platform}/sluice${windows ? '.exe' : ''}`, import.meta.url));

/**
 * @param {string} message
 * @returns {never}
 */
function fail(message) {
  console.error(`sluice: ${message}`);
  process.exit(2);
}

if (!existsSync(binary)) fail(`this package has no binary for ${platform}. Build one in a clone: go install ./cmd/sluice`);

// A terminal sends Ctrl+C to the binary as well, and a second signal would cut short a write that has begun.
const terminal = [0, 1, 2].some((fd) => isatty(fd));

/** @type {NodeJS.Signals[]} */
const signals = ['SIGINT', 'SIGTERM', 'SIGHUP'];
for (const signal of signals) {
  process.on(signal, () => {
    if (signal !== 'SIGINT' || !(terminal || windows)) child.kill(signal);
  });
}

const child = spawn(binary, process.argv.slice(2), { stdio: 'inherit' });
child.on('error', (error) => fail(error.message));
child.on('exit', (code, signal) => {
  if (!signal) process.exit(code);
  process.exitCode = 128 + constants.signals[signal]; // for a signal that Node.js ignores
  process.removeAllListeners(signal);
  process.kill(process.pid, signal);
});
