// The node types of one run. A node is n8n's own, or a stand-in that evaluates its parameters and asks Sluice for its output.
'use strict';

const clock = require('./clock');
const files = require('./files');
const { model, supply } = require('./model');
const n8n = require('./n8n');
const network = require('./network');

/**
 * @typedef {object} Role What Sluice has decided for one node.
 * @property {'real' | 'evaluated' | 'given'} mode A node that is given has its output, and no look at its parameters.
 * @property {string} description Names the description to ask for. It is never reused for another.
 * @property {string} [supplies] The connection type of a sub-node.
 * @property {string[]} [braces] Parameters in which the node itself evaluates {{ }}.
 * @property {string[]} [subNodes] The connection types of the sub-nodes whose parameters are evaluated with it.
 *
 * @typedef {(question: {ask: string, [key: string]: unknown}) => any} Ask
 */

/** @type {Map<string, any>} */
const descriptions = new Map();
const maxDescriptions = 500;

/**
 * @param {any} context
 * @param {Role} role
 * @param {number} item
 */
function evaluate(context, role, item) {
  /** @type {Record<string, unknown>} */
  const values = {};
  for (const name of Object.keys(context.getNode().parameters)) {
    const value = context.getNodeParameter(name, item);
    values[name] = role.braces?.includes(name) && typeof value === 'string' ? context.evaluateExpression(value, item) : value;
  }
  return values;
}

/** @param {any} type */
function takesContext(type) {
  return n8n.workflow.Node !== undefined && type instanceof n8n.workflow.Node;
}

class NodeTypes {
  /** @type {Map<string, any>} */
  types = new Map();
  /** @type {Set<any>} Simple memories outlive a run, so each is emptied when the run first meets it. */
  memories = new Set();
  /** @type {Set<string>} The nodes whose last output came whole from Sluice, with their error output. */
  whole = new Set();

  /**
   * @param {any[]} nodes
   * @param {Record<string, Role>} roles By node name.
   * @param {Ask} ask
   */
  constructor(nodes, roles, ask) {
    this.nodes = nodes;
    this.roles = roles;
    this.ask = ask;
  }

  getKnownTypes() { return {}; }

  /** @param {string} name */
  getByName(name) { return this.getByNameAndVersion(name); }

  /**
   * @param {string} name
   * @param {number} [version]
   */
  getByNameAndVersion(name, version) {
    const key = `${name} ${version}`;
    if (!this.types.has(key)) {
      const nodes = this.nodes.filter((node) => node.type === name && (version === undefined || node.typeVersion === version));
      this.types.set(key, nodes.length > 0 ? this.build(nodes) : undefined);
    }
    return this.types.get(key);
  }

  /** @param {any} node */
  describe(node) {
    const key = this.roles[node.name].description;
    if (descriptions.size > maxDescriptions) descriptions.clear();
    if (!descriptions.has(key)) descriptions.set(key, this.ask({ ask: 'description', node: node.name }));
    return descriptions.get(key);
  }

  /** @param {any[]} nodes All have one type and version, though some may be pinned and others not. */
  build(nodes) {
    const node = nodes.find((each) => this.roles[each.name].mode === 'real') ?? nodes[0];
    const { mode, supplies } = this.roles[node.name];
    const types = this;
    /** @type {any} */
    let real;
    /** @type {any} */
    let type;
    if (mode === 'real') {
      // The server makes a tool such as httpRequestTool out of its node, with a description that the catalogue has.
      const own = n8n.nodeType(node.type);
      real = n8n.workflow.NodeHelpers.getVersionedNodeType(own ?? n8n.nodeType(node.type.replace(/Tool$/, '')), node.typeVersion);
      type = Object.create(real, own ? {} : { description: { value: this.describe(node) } });
    } else {
      type = { description: this.describe(node) };
    }
    if (!real || real.execute) {
      type.execute = function (/** @type {any[]} */ ...given) {
        const context = takesContext(type) ? given[0] : this;
        if (types.roles[context.getNode().name].mode !== 'real') return types.standIn(context);
        network.follow(context.helpers);
        files.takeDescriptions(context.helpers);
        return onOurClock(context, () => real.execute.apply(takesContext(type) ? real : this, given));
      };
    }
    // n8n makes a tool of any node that has no supplyData.
    if (real ? real.supplyData : supplies && supplies !== 'ai_tool') {
      type.supplyData = function (/** @type {number} */ item) { return types.supply(this, real, item); };
    }
    return type;
  }

  /**
   * @param {any} context
   * @param {number} item
   */
  async evaluateWithSubNodes(context, item) {
    const role = this.roles[context.getNode().name];
    const values = evaluate(context, role, item);
    for (const connectionType of role.subNodes ?? []) await context.getInputConnectionData(connectionType, item);
    return values;
  }

  /** @param {any} context */
  async standIn(context) {
    const node = context.getNode();
    const role = this.roles[node.name];
    const items = [];
    for (const [index, { json, binary }] of context.getInputData().entries()) {
      try {
        const values = role.mode === 'evaluated' ? await this.evaluateWithSubNodes(context, index) : undefined;
        items.push({ json, binary, values });
      } catch (error) {
        if (!context.continueOnFail()) throw error;
        items.push({ json, error: error instanceof Error ? error.message : String(error) });
      }
    }
    const { outputs, whole, error } = this.ask({ ask: 'output', node: node.name, items });
    if (error) throw new n8n.workflow.NodeOperationError(node, error);
    if (whole) this.whole.add(node.name);
    else this.whole.delete(node.name);
    return outputs;
  }

  /**
   * @param {any} context
   * @param {any} real
   * @param {number} item
   */
  async supply(context, real, item) {
    const node = context.getNode().name;
    const role = this.roles[node];
    if (role.mode === 'real') {
      const supplied = await real.supplyData.call(context, item);
      const history = role.supplies === 'ai_memory' && supplied.response.chatHistory;
      if (history && !this.memories.has(history)) {
        this.memories.add(history);
        await history.clear();
      }
      return supplied;
    }
    if (role.mode === 'evaluated') await this.evaluateWithSubNodes(context, item);
    this.ask({ ask: 'supplied', node });
    if (role.supplies !== 'ai_languageModel') return { response: supply(role.supplies ?? '') };
    return { response: model((prompt) => this.ask({ ask: 'model', node, root: context.parentNode?.name, ...prompt })) };
  }
}

const usesVm2 = /^n8n-nodes-base\.(function|functionItem|sort|itemLists)$/;

/**
 * Runs a node by the rehearsal's clock. A Wait node goes on at once, with the clock moved to where it would be.
 * @param {any} context
 * @param {() => Promise<unknown>} execute
 */
function onOurClock(context, execute) {
  const { type } = context.getNode();
  if (usesVm2.test(type)) clock.takeOverVm2(n8n.load('vm2', 'n8n-nodes-base'));
  if (type !== 'n8n-nodes-base.wait') return execute();
  context.putExecutionToWait = async (/** @type {Date} */ until) => clock.skip(until.getTime() - clock.now());
  const { setTimeout } = globalThis;
  Object.assign(globalThis, { setTimeout: clock.setWait });
  try {
    // The node sets its timer before it awaits anything.
    return execute();
  } finally {
    Object.assign(globalThis, { setTimeout });
  }
}

module.exports = { NodeTypes };
