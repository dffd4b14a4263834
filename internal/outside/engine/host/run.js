// One rehearsal: a workflow and its sub-workflows in n8n's WorkflowExecute.
'use strict';

const channel = require('./channel');
const clock = require('./clock');
const { taskStarter } = require('./code');
const { resetCalls } = require('./model');
const n8n = require('./n8n');
const network = require('./network');
const { NodeTypes } = require('./nodes');
const { Watch } = require('./values');
const { newWorkflow, rememberReadiness } = require('./workflows');

/**
 * @typedef {object} Plan One workflow, as Sluice has prepared it.
 * @property {number} scope Tells the runs of sub-workflows apart.
 * @property {any} workflow
 * @property {string} start
 * @property {Record<string, import('./nodes').Role>} roles
 *
 * @typedef {object} Request
 * @property {Plan} plan
 * @property {any[]} items
 * @property {string} mode
 * @property {number} now
 * @property {number} seed
 * @property {number} milliseconds How long it may take.
 * @property {number} maxItems How many items all nodes together may give.
 * @property {number} maxSteps How often nodes may run.
 * @property {Record<string, string>} vars
 * @property {Record<string, string>} [env]
 */

const address = 'https://n8n.example.com/';

// Retries and batches pause through this one function.
Object.assign(n8n.load('@n8n/utils/sleep'), { sleep: async (/** @type {number} */ milliseconds) => clock.skip(milliseconds) });

// Whatever credential a node asks for, it gets this one. Sluice takes the mark out of the requests that it shows.
const mark = 'sluice-credential';
const credential = {
  name: mark, value: mark, user: mark, password: mark, token: mark, apiKey: mark, accessToken: mark, secret: mark, keyType: 'passphrase',
  algorithm: 'HS256', hmacSecret: mark, json: '{}', grantType: 'authorizationCode', consumerKey: mark, consumerSecret: mark, signatureMethod: 'HMAC-SHA1',
  oauthTokenData: { access_token: mark, token_type: 'bearer', oauth_token: mark, oauth_token_secret: mark },
};
Object.getPrototypeOf(Object.getPrototypeOf(n8n.core.ExecuteContext.prototype))._getCredentials = async () => structuredClone(credential);

const credentialsHelper = {
  getParentTypes: () => [],
  getCredentialsProperties: () => [],
  isCredentialUsableByNode: () => true,
  preAuthentication: async () => undefined,
  runPreAuthentication: async () => undefined,
  authenticate: async (/** @type {unknown} */ _credential, /** @type {unknown} */ _type, /** @type {unknown} */ request) => request,
};

/** @param {any} error */
function plainError(error) {
  return error && { ...error, name: error.name, message: error.message, description: error.description, node: undefined, stack: undefined };
}

class Rehearsal {
  /** @type {any[]} The result of each workflow that ran. */
  runs = [];
  /** @type {Set<() => void>} Each ends one of the workflows that are running. */
  cancels = new Set();
  current = { scope: 0, node: '' };
  /** @type {unknown} The results of the sub-workflow that ended last. */
  lastCalled;
  steps = 0;
  items = 0;
  /** @type {{why: string, scope: number, node: string} | undefined} */
  stopped;

  /** @param {Request} request */
  constructor(request) {
    this.request = request;
    this.deadline = performance.now() + request.milliseconds;
  }

  /** @param {string} why */
  stop(why) {
    this.stopped ??= { why, ...this.current };
    for (const cancel of this.cancels) cancel();
  }

  /** @param {{ask: string, [key: string]: unknown}} question */
  ask(question) {
    if (this.stopped) throw new Error('The rehearsal has ended');
    const answer = channel.ask({ ...question, turn: this.steps, waited: clock.now() - this.request.now });
    if (!answer.stop) return answer;
    this.stop(answer.stop);
    throw new Error('The rehearsal was stopped');
  }

  /**
   * @param {Plan} plan
   * @param {string} mode
   * @param {{response?: unknown}} result
   */
  hooks(plan, mode, result) {
    const hooks = new n8n.core.ExecutionLifecycleHooks(mode, '1', plan.workflow);
    hooks.addHandler('sendResponse', (/** @type {any} */ sent) => {
      const binary = Buffer.isBuffer(sent.body);
      result.response ??= { ...sent, node: this.current.node, binary, body: binary ? sent.body.toString('base64') : sent.body };
    });
    hooks.addHandler('nodeExecuteBefore', (/** @type {string} */ node) => {
      this.current = { scope: plan.scope, node };
      // A cycle of quick nodes never lets a timer fire.
      if (performance.now() > this.deadline) this.stop('time');
      if (++this.steps > this.request.maxSteps) this.stop('steps');
    });
    hooks.addHandler('nodeExecuteAfter', (/** @type {string} */ _node, /** @type {any} */ task) => {
      for (const output of task.data?.main ?? []) this.items += output?.length ?? 0;
      if (this.items > this.request.maxItems) this.stop('items');
    });
    return hooks;
  }

  /**
   * Moves the clock in place of the pause before a node's next try, for which n8n sets a real timer.
   * No try starts once the rehearsal has stopped, or its requests would show in the next one.
   * @param {any} execute n8n's WorkflowExecute.
   */
  governTries(execute) {
    const { getRetryParams, runNode } = execute;
    let pause = 0;
    let tries = 0;
    execute.getRetryParams = (/** @type {unknown} */ data) => {
      const [most, milliseconds] = getRetryParams.call(execute, data);
      pause = milliseconds;
      tries = 0;
      return [most, 0];
    };
    execute.runNode = async (/** @type {unknown[]} */ ...given) => {
      if (this.stopped) throw new Error('The rehearsal has ended');
      if (tries++ > 0) clock.skip(pause);
      return runNode.apply(execute, given);
    };
  }

  /**
   * @param {Plan} plan
   * @param {any[]} items
   * @param {string} mode
   */
  async run(plan, items, mode) {
    const ask = (/** @type {{ask: string}} */ question) => this.ask({ ...question, scope: plan.scope });
    const nodeTypes = new NodeTypes(plan.workflow.nodes, plan.roles, ask);
    const { workflow, known } = newWorkflow(plan, nodeTypes);
    const watch = new Watch(workflow.expression);
    const begin = () => n8n.workflow.createRunExecutionData({
      executionData: { nodeExecutionStack: [{ node: workflow.getNode(plan.start), data: { main: [items] }, source: null }] },
    });
    // n8n draws a token for each execution. A node is to get the same chance whether or not it is in a sub-workflow.
    const data = plan.scope > 0 ? clock.aside(begin) : begin();
    const result = { scope: plan.scope, data: { resultData: data.resultData }, oddities: watch.oddities, evaluated: watch.evaluated, response: undefined };
    const additionalData = {
      hooks: this.hooks(plan, mode, result), credentialsHelper, executionId: '1', variables: this.request.vars, currentNodeExecutionIndex: 0,
      restApiUrl: `${address}rest`, instanceBaseUrl: address, webhookBaseUrl: `${address}webhook`, webhookTestBaseUrl: `${address}webhook-test`,
      webhookWaitingBaseUrl: `${address}webhook-waiting`, formWaitingBaseUrl: `${address}form-waiting`,
      startRunnerTask: taskStarter(watch, Math.max(1, Math.floor(this.request.milliseconds / 2000))),
      executeWorkflow: (/** @type {any} */ wanted, /** @type {unknown} */ _, /** @type {any} */ options) => this.call(ask, wanted, options),
      // Execute Sub-workflow asks for the run that it has just made, to link the returned items to those that it sent.
      getRunExecutionData: async () => this.lastCalled && { resultData: this.lastCalled },
      logAiEvent() {},
    };
    const execute = new n8n.core.WorkflowExecute(additionalData, mode, data);
    this.governTries(execute);
    rememberReadiness(execute, known);
    const sortErrors = execute.handleNodeErrorOutput.bind(execute);
    execute.handleNodeErrorOutput = (/** @type {any[]} */ ...given) => nodeTypes.whole.has(given[1].node.name) || sortErrors(...given);
    let cancel = () => {};
    try {
      await new Promise((resolve, reject) => {
        const running = execute.processRunExecutionData(workflow);
        running.then(resolve, reject);
        cancel = () => {
          execute.status = 'canceled';
          resolve(undefined);
        };
        this.cancels.add(cancel);
      });
    } catch (error) {
      // n8n refuses to start a workflow whose nodes lack a required parameter.
      data.resultData.error = error;
    }
    this.cancels.delete(cancel);
    this.runs.push(result);
    return data.resultData;
  }

  /**
   * Runs a sub-workflow for a node, and returns what the server would.
   * @param {import('./nodes').Ask} ask
   * @param {{id?: string, code?: unknown}} wanted
   * @param {any} options
   */
  async call(ask, wanted, options) {
    const items = options.inputData ?? [{ json: {} }];
    const caller = this.current;
    const { plan, outputs, error, lastRunOnly } = ask({ ask: 'workflow', node: options.node.name, id: wanted.id, workflow: wanted.code, items });
    if (error) throw new Error(error);
    this.lastCalled = undefined;
    if (!plan) return { executionId: '2', data: outputs };
    const result = await this.run(plan, items, 'integrated');
    this.current = caller;
    this.lastCalled = result;
    if (options.doNotWaitToFinish) return { executionId: '2', data: [null] };
    if (result.error) throw Object.assign(new Error(result.error.message), plainError(result.error));
    const runs = result.runData[result.lastNodeExecuted] ?? [];
    const merged = !lastRunOnly && !options.returnLastRunOnly && n8n.workflow.mergeRunsPerBranch;
    return { executionId: '2', data: merged && runs.length > 0 ? merged(runs) : runs.at(-1)?.data?.main ?? [null] };
  }
}

/** @param {Request} request */
async function rehearse(request) {
  const rehearsal = new Rehearsal(request);
  clock.reset(request.now, request.seed);
  resetCalls();
  // n8n reads $env, and whether it is allowed, from the process.
  const { env } = process;
  process.env = { ...env, ...request.env, N8N_BLOCK_ENV_ACCESS_IN_NODE: 'false' };
  let late = false;
  network.answerWith((sent) => {
    try {
      return rehearsal.ask({ ask: 'http', ...rehearsal.current, ...sent, late });
    } catch {
      return { status: 0, headers: {}, body: '', fail: 'ECONNRESET' };
    }
  });
  const watchdog = setTimeout(() => rehearsal.stop('time'), request.milliseconds);
  try {
    await rehearsal.run(request.plan, request.items, request.mode);
    late = true;
    await network.settle();
  } finally {
    clearTimeout(watchdog);
    clock.clearTimer();
    network.answerWith(undefined);
    process.env = env;
  }
  const { runs, stopped } = rehearsal;
  // What the workflow left running must not ask Sluice anything during the next request.
  rehearsal.stop('ended');
  for (const { data: { resultData } } of runs) {
    for (const holder of [resultData, ...Object.values(resultData.runData).flat()]) holder.error = plainError(holder.error);
  }
  return { runs, stopped };
}

module.exports = { rehearse };
