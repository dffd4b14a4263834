// Time and chance, made repeatable. The clock stands still, and moves only by the waits that are skipped.
'use strict';

const crypto = require('node:crypto');
const vm = require('node:vm');

// A Wait node is lent setWait under this name.
const { setTimeout } = globalThis;

let time = Date.now();
let state = 1;
// Counts the runs, as a timer that one has left behind must not move the clock of the next.
let run = 0;

const now = () => time;

// The generator is mulberry32, which is small, and good enough for test data.
function random() {
  state = (state + 0x6d2b79f5) | 0;
  let mixed = Math.imul(state ^ (state >>> 15), state | 1);
  mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
  return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
}

/**
 * Takes over Date and Math.random where it runs. Its text is also run inside each Code node's context.
 * @param {() => number} now
 * @param {() => number} random
 */
function takeOver(now, random) {
  Date.now = now;
  globalThis.Date = new Proxy(Date, {
    construct: (date, given, target) => Reflect.construct(date, given.length > 0 ? given : [now()], target),
    apply: (date) => String(new date(now())),
  });
  Math.random = random;
}
takeOver(now, random);
const takeOverScript = new vm.Script(`(${takeOver})`);

/** @param {vm.Context} context */
function takeOverIn(context) {
  takeOverScript.runInContext(context)(now, random);
}

/**
 * takeOver for a sandbox that has no Proxy.
 * @param {() => number} now
 * @param {() => number} random
 */
function takeOverPlainly(now, random) {
  const RealDate = Date;
  function FrozenDate(/** @type {unknown[]} */ ...given) {
    if (!new.target) return String(new RealDate(now()));
    return Reflect.construct(RealDate, given.length > 0 ? given : [now()], new.target);
  }
  Object.assign(FrozenDate, { prototype: RealDate.prototype, now: () => now(), parse: RealDate.parse, UTC: RealDate.UTC });
  Object.assign(globalThis, { Date: FrozenDate });
  Math.random = () => random();
}

let hasVm2 = false;

/**
 * Function nodes and sorting by code run in a sandbox of vm2's, which has its own Date and Math.
 * @param {any} vm2
 */
function takeOverVm2(vm2) {
  if (hasVm2) return;
  hasVm2 = true;
  vm2.NodeVM = class extends vm2.NodeVM {
    constructor(/** @type {unknown} */ options) {
      super(options);
      this.run(`module.exports = ${takeOverPlainly}`)(now, random);
    }
  };
}

/**
 * @template {ArrayBufferView} T
 * @param {T} view
 */
function fill(view) {
  const bytes = new Uint8Array(view.buffer, view.byteOffset, view.byteLength);
  bytes.set(bytes.map(() => random() * 256));
  return view;
}

const randomUUID = () => fill(Buffer.alloc(16)).toString('hex').replace(/(.{8})(.{4}).(...).(...)/, '$1-$2-4$3-a$4-');
Object.assign(globalThis.crypto, { getRandomValues: fill, randomUUID });
Object.assign(crypto, {
  randomUUID,
  randomFillSync: fill,
  randomBytes: (/** @type {number} */ size, /** @type {Function | undefined} */ done) => {
    const bytes = fill(Buffer.alloc(size));
    return done ? done(null, bytes) : bytes;
  },
});

/**
 * @param {number} start Milliseconds since 1970.
 * @param {number} seed
 */
function reset(start, seed) {
  time = start;
  state = seed;
  run++;
}

/** @param {unknown} milliseconds A wait that is not waited for. */
function skip(milliseconds) {
  time += Math.max(Number(milliseconds) || 0, 0);
}

/**
 * Runs a function without using up chance, so that looking at a value does not change the run.
 * @template T
 * @param {() => T} look
 */
function aside(look) {
  const before = state;
  try {
    return look();
  } finally {
    state = before;
  }
}

/** @type {{due: number, fire: () => void}[]} */
let timers = [];

/**
 * A setTimeout that takes no time, and keeps the order in which timers are due.
 * @param {(fire: () => void) => unknown} soon Says when the timer that is due first fires.
 * @param {Function} callback
 * @param {number} [delay]
 * @param {unknown[]} given
 */
function addTimer(soon, callback, delay = 0, ...given) {
  const timer = { due: time + (Number(delay) || 0), fire: () => callback(...given) };
  timers.push(timer);
  const ownRun = run;
  soon(() => {
    if (run !== ownRun) return;
    const next = timers.sort((a, b) => a.due - b.due).shift();
    if (!next) return;
    skip(next.due - time);
    next.fire();
  });
  return timer;
}

// Code may race a timer against a request, so its timers leave a real millisecond. A Wait node has nothing to race.
const setTimer = addTimer.bind(null, setTimeout);
const setWait = addTimer.bind(null, setImmediate);

/** @param {unknown} [timer] Without one, all are cleared. */
function clearTimer(timer) {
  timers = timers.filter((other) => timer !== undefined && other !== timer);
}

module.exports = { now, reset, skip, aside, takeOverIn, takeOverVm2, setTimer, setWait, clearTimer };
