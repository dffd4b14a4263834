'use strict';

const { NodeOperationError } = require('n8n-workflow');
const description = require('./description');
const gateway = require('./gateway');

/** @import { ExecuteContext, LoadOptionsContext } from 'n8n-workflow' */
/** @import { Json } from './gateway' */

/**
 * @param {unknown} value JSON text, or what an expression gave
 * @returns {string} the text of one JSON object
 */
function argumentsText(value) {
  const text = typeof value === 'string' ? value.trim() || '{}' : (JSON.stringify(value) ?? 'null');
  try {
    JSON.parse(text);
  } catch (error) {
    throw new Error(`Arguments is not valid JSON: ${/** @type {Error} */ (error).message}`, { cause: error });
  }
  if (!text.startsWith('{')) throw new Error('Arguments must be a JSON object, such as {"query": "text"}');
  return text;
}

/** @param {Json} result of a tool that failed */
function failureText(result) {
  const texts = /** @type {Json[]} */ (result.content ?? []).filter((part) => part.type === 'text').map((part) => part.text);
  return texts.join('\n') || JSON.stringify(result.structuredContent) || 'it gave no reason';
}

/**
 * @param {ExecuteContext} context
 * @param {number} item
 * @returns {Promise<Json>} the MCP result
 */
async function perform(context, item) {
  /** @param {string} name */
  const text = (name) => String(context.getNodeParameter(name, item) ?? '');
  /** @param {'tool' | 'prompt'} kind */
  const named = (kind) =>
    `{"name":${JSON.stringify(text(`${kind}Name`))},"arguments":${argumentsText(context.getNodeParameter(`${kind}Arguments`, item))}}`;
  const server = text('server');

  switch (text('operation')) {
    case 'callTool': {
      const result = await gateway.request(context, server, 'tools/call', named('tool'));
      if (result.isError) throw new Error(`The tool ${text('toolName')} failed: ${failureText(result)}`);
      return result;
    }
    case 'getPrompt':
      return gateway.request(context, server, 'prompts/get', named('prompt'));
    case 'readResource':
      return gateway.request(context, server, 'resources/read', JSON.stringify({ uri: text('resourceUri') }));
    case 'listTools':
      return gateway.list(context, server, 'tools/list');
    case 'listPrompts':
      return gateway.list(context, server, 'prompts/list');
    case 'listResources':
      return gateway.list(context, server, 'resources/list');
    case 'listResourceTemplates':
      return gateway.list(context, server, 'resources/templates/list');
    default:
      throw new Error(`There is no operation "${text('operation')}"`);
  }
}

/** @type {Record<string, string>} */
const entities = { '&': '&amp;', '<': '&lt;', '>': '&gt;' };

/**
 * An entry of a drop-down. The editor shows its description as HTML, and another server wrote it.
 * @param {Json} entry
 */
function option({ name, description }) {
  return { name, value: name, description: String(description ?? '').replace(/[&<>]/g, (sign) => entities[sign]) };
}

/**
 * @param {LoadOptionsContext} context
 * @param {'tools' | 'prompts'} kind
 */
async function optionsOf(context, kind) {
  const server = String(context.getCurrentNodeParameter('server') ?? '');
  return server ? (await gateway.list(context, server, `${kind}/list`))[kind].map(option) : [];
}

class Sluice {
  description = description;

  methods = {
    loadOptions: {
      /** @this {LoadOptionsContext} */
      async getServers() {
        return (await gateway.servers(this)).map(option);
      },
      /** @this {LoadOptionsContext} */
      getTools() {
        return optionsOf(this, 'tools');
      },
      /** @this {LoadOptionsContext} */
      getPrompts() {
        return optionsOf(this, 'prompts');
      },
    },
  };

  /** @this {ExecuteContext} */
  async execute() {
    const items = [];
    for (const item of this.getInputData().keys()) {
      try {
        items.push({ json: await perform(this, item), pairedItem: { item } });
      } catch (thrown) {
        const error = /** @type {Error} */ (thrown);
        if (!this.continueOnFail()) {
          // The constructor swaps a message that holds a word such as ENOENT for a stock phrase.
          throw Object.assign(new NodeOperationError(this.getNode(), error, { itemIndex: item }), { message: error.message });
        }
        // n8n sends an item of this shape to the error output, if the node has one.
        items.push({ json: { error: error.message }, pairedItem: { item } });
      }
    }
    return [items];
  }
}

module.exports = { Sluice };
