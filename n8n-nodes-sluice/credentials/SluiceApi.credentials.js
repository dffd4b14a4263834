'use strict';

class SluiceApi {
  name = 'sluiceApi';
  displayName = 'Sluice API';
  properties = [
    {
      displayName: 'Address',
      name: 'url',
      type: 'string',
      required: true,
      default: '',
      placeholder: 'https://sluice.example.com',
      description: 'Where n8n reaches Sluice, without /mcp',
    },
    { displayName: 'Key', name: 'apiKey', type: 'string', typeOptions: { password: true }, required: true, default: '' },
  ];
  authenticate = {
    type: 'generic',
    properties: { headers: { Authorization: '=Bearer {{ $credentials.apiKey.trim() }}' } },
  };
  test = {
    request: { baseURL: '={{ $credentials.url.trim() }}', url: '/mcp/servers', disableFollowRedirect: true },
    // Any other site that answers 200 would pass otherwise.
    rules: [{ type: 'responseSuccessBody', properties: { key: 'servers', value: undefined, message: 'This address is not Sluice' } }],
  };
}

module.exports = { SluiceApi };
