// build-workflow.mjs PATH COMMAND... starts an MCP server with the reference client, has it build a workflow
// whose webhook is PATH, and prints the workflow's id.
import assert from 'node:assert/strict';

import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';

const [path, command, ...args] = process.argv.slice(2);
const client = new Client({ name: 'install-test', version: '1' });
await client.connect(new StdioClientTransport({ command, args, env: /** @type {Record<string, string>} */ (process.env) }));

/**
 * @param {string} name
 * @param {Record<string, unknown>} input
 */
async function call(name, input) {
  const { content, isError } = await client.callTool({ name, arguments: input });
  const [{ text }] = /** @type {{ text: string }[]} */ (content);
  assert.ok(!isError, text);
  return JSON.parse(text);
}

try {
  const { results } = await call('search_nodes', { query: 'webhook' });
  const hook = { name: 'Hook', type: results[0].workflowNodeType, parameters: { path, httpMethod: 'POST', responseMode: 'lastNode' } };
  const assignments = [{ name: 'text', type: 'string', value: '=Hello, {{ $json.body.name }}' }];
  const { data } = await call('n8n_create_workflow', {
    name: path,
    nodes: [hook, { name: 'Greet', type: 'set', parameters: { assignments: { assignments } } }],
    connections: { Hook: { main: [[{ node: 'Greet', type: 'main', index: 0 }]] } },
  });
  console.log(data.id);
} finally {
  await client.close();
}
