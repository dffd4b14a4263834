package redact

import (
	"slices"
	"strings"

	"github.com/sluice-mcp/sluice/internal/base/lazy"
)

// format is a token that its issuer marks with a prefix.
type format struct {
	prefix string
	// least is the shortest that the rest can be.
	least int
	// extra are the characters that the rest may hold beside letters, digits, - and _.
	extra string
	kind  string
}

var formats = []format{
	{"sk-", 20, "", "an API key"},
	{"sk_live_", 10, "", "a Stripe key"}, {"sk_test_", 10, "", "a Stripe key"}, {"rk_live_", 10, "", "a Stripe key"}, {"rk_test_", 10, "", "a Stripe key"},
	{"sk_", 32, "", "an API key"},
	{"whsec_", 16, "+/=", "a webhook signing secret"},
	{"ghp_", 20, "", "a GitHub token"}, {"gho_", 20, "", "a GitHub token"}, {"ghu_", 20, "", "a GitHub token"},
	{"ghs_", 20, "", "a GitHub token"}, {"ghr_", 20, "", "a GitHub token"}, {"github_pat_", 20, "", "a GitHub token"},
	{"glpat-", 16, ".", "a GitLab token"},
	{"xoxb-", 10, "", "a Slack token"}, {"xoxp-", 10, "", "a Slack token"}, {"xoxa-", 10, "", "a Slack token"},
	{"xoxs-", 10, "", "a Slack token"}, {"xapp-", 10, "", "a Slack token"},
	{"AKIA", 16, "", "an AWS key"}, {"ASIA", 16, "", "an AWS key"},
	{"AIza", 30, "", "a Google API key"}, {"ya29.", 20, ".", "a Google token"}, {"GOCSPX-", 20, "", "a Google client secret"},
	{"SG.", 30, ".", "a SendGrid key"}, {"xkeysib-", 30, "", "a Brevo key"}, {"key-", 32, "", "a Mailgun key"}, {"re_", 30, "", "a Resend key"},
	{"eyJ", 30, ".", "a JSON web token"},
	{"hf_", 30, "", "a Hugging Face token"}, {"npm_", 30, "", "an npm token"}, {"pypi-", 40, "", "a PyPI token"},
	{"ntn_", 30, "", "a Notion token"}, {"secret_", 40, "", "a Notion token"},
	{"pat-", 36, "", "a HubSpot token"}, {"pat", 79, ".", "an Airtable token"},
	{"shpat_", 30, "", "a Shopify token"}, {"shpss_", 30, "", "a Shopify secret"},
	{"pplx-", 30, "", "an API key"}, {"gsk_", 30, "", "an API key"}, {"xai-", 30, "", "an API key"}, {"r8_", 30, "", "an API key"},
	{"tvly-", 20, "", "an API key"}, {"fc-", 32, "", "an API key"}, {"pcsk_", 30, "", "an API key"}, {"apify_api_", 20, "", "an API key"},
	{"lin_api_", 30, "", "an API key"}, {"dop_v1_", 40, "", "an API key"}, {"n8n_api_", 20, "", "an API key"},
	{"sbp_", 30, "", "an API key"}, {"sb_secret_", 20, "", "an API key"}, {"EAA", 80, "", "a Meta token"},
	{"shpca_", 30, "", "a Shopify token"}, {"shppa_", 30, "", "a Shopify token"}, {"xoxe-", 20, "", "a Slack token"}, {"xoxc-", 20, "", "a Slack token"},
	{"glptt-", 20, "", "a GitLab token"}, {"glrt-", 20, ".", "a GitLab token"}, {"gldt-", 20, "", "a GitLab token"},
	{"ATATT3", 40, "=", "an Atlassian token"}, {"sq0atp-", 20, "", "a Square token"}, {"sq0csp-", 20, "", "a Square secret"},
	{"glsa_", 30, "", "a Grafana token"}, {"glc_", 30, "+/=", "a Grafana token"}, {"sntrys_", 30, "+/=", "a Sentry token"}, {"sntryu_", 30, "", "a Sentry token"},
	{"hvs.", 24, "", "a Vault token"}, {"dp.st.", 30, ".", "a Doppler token"}, {"dp.pt.", 30, "", "a Doppler token"}, {"dckr_pat_", 20, "", "a Docker token"},
	{"PMAK-", 40, "", "a Postman key"}, {"NRAK-", 20, "", "a New Relic key"}, {"figd_", 30, "", "a Figma token"}, {"CFPAT-", 30, "", "a Contentful token"},
	{"dapi", 32, "", "a Databricks token"}, {"nvapi-", 30, "", "an API key"}, {"jina_", 30, "", "an API key"}, {"lsv2_", 30, "", "an API key"},
	{"nfp_", 30, "", "an API key"}, {"phx_", 30, "", "an API key"}, {"pscale_tkn_", 30, "", "an API key"}, {"tskey-", 20, "", "an API key"},
	{"xsmtpsib-", 30, "", "a Brevo key"}, {"mlsn.", 40, "", "an API key"}, {"doo_v1_", 40, "", "an API key"}, {"1//0", 40, "", "a Google token"},
	{"infura.io/v3/", 30, "", "an API key"}, {"alchemy.com/v2/", 20, "", "an API key"}, {"exchangerate-api.com/v6/", 20, "", "an API key"},
	{"pirateweather.net/forecast/", 20, "", "an API key"}, {"key/", 16, "", "an API key"}, {"apikey/", 16, "", "an API key"}, {"api_key/", 16, "", "an API key"},
	{"hook.eu1.make.com/", 20, "", "a Make webhook address"}, {"hook.eu2.make.com/", 20, "", "a Make webhook address"},
	{"hook.us1.make.com/", 20, "", "a Make webhook address"}, {"hook.us2.make.com/", 20, "", "a Make webhook address"},
	{"open-apis/bot/v2/hook/", 30, "", "a Lark webhook address"}, {"hc-ping.com/", 20, "", "a Healthchecks address"},
	{"hooks.slack.com/services/", 20, "/", "a Slack webhook address"},
	{"hooks.slack.com/triggers/", 20, "/", "a Slack webhook address"}, {"hooks.slack.com/workflows/", 20, "/", "a Slack webhook address"},
	{"discord.com/api/webhooks/", 30, "/", "a Discord webhook address"}, {"discordapp.com/api/webhooks/", 30, "/", "a Discord webhook address"},
	{"webhook.office.com/webhookb2/", 30, "/@", "a Teams webhook address"}, {"hooks.zapier.com/hooks/catch/", 10, "/", "a Zapier webhook address"},
}

// formatsByStart spares nearly every word a comparison with any prefix.
var formatsByStart = func() (index [256][]*format) {
	for i, f := range formats {
		index[startOf(f.prefix)] = append(index[startOf(f.prefix)], &formats[i])
	}
	return index
}()

// startOf is a hash of a text's first three bytes.
func startOf(text string) byte { return text[0]*31 + text[1]*7 + text[2] }

const (
	// judgedLength is how much of a value decides whether it is a secret. Were all of it read for each
	// word that it holds, time would grow with the square of its length.
	judgedLength = 256
	// longestTokenParts is where a JSON web token's signature starts at the latest.
	longestTokenParts = 32 << 10
)

// marked returns the secret that starts at text[at] with a known prefix.
func marked(text string, at int) (Secret, bool) {
	if len(text)-at < shortestKey {
		return Secret{}, false
	}
	for _, f := range formatsByStart[startOf(text[at:])] {
		if !strings.HasPrefix(text[at:], f.prefix) {
			continue
		}
		from := at + len(f.prefix)
		judged := judgedLength
		if f.prefix == "eyJ" {
			judged = longestTokenParts
		}
		end := runEnd(text[:min(len(text), from+judged)], from, f.extra)
		if !f.takes(text[from:end]) || isSample(text[at:min(end, from+judgedLength)]) {
			continue
		}
		end = runEnd(text, from, f.extra)
		if strings.HasSuffix(f.prefix, "/") {
			at = from // the host stays readable
		}
		return Secret{at, end, f.kind}, true
	}
	return Secret{}, false
}

// wordlike are the prefixes that also start ordinary names, such as "sk-blue-widget-2024".
var wordlike = []string{"sk-", "sk_", "key-", "key/", "re_", "SG.", "hf_", "npm_", "pypi-", "secret_", "pat-", "pat", "xai-", "fc-", "EAA", "dapi", "jina_", "hvs.", "glc_", "nfp_", "phx_"}

// takes reports whether what follows the prefix is of this format.
func (f *format) takes(rest string) bool {
	switch {
	case len(rest) < f.least:
		return false
	case f.prefix == "eyJ":
		// Encoded JSON starts like a JSON web token, but has no parts.
		return strings.Count(rest, ".") >= 2
	case f.prefix == "AKIA" || f.prefix == "ASIA":
		return rest == strings.ToUpper(rest) && longestPart(rest) >= f.least && (f.prefix == "AKIA" || looksRandom(rest) || strings.HasSuffix(rest, "EXAMPLE"))
	case slices.Contains(wordlike, f.prefix):
		return looksRandom(rest) || longestPart(rest) >= 20
	}
	return unlikeAWord(rest)
}

var bitrixAddress = lazy.Regexp(`^/\d+/([\w-]+)/`)

// bitrixKey returns the key in /rest/USER/KEY/, where "rest" ends at text[at]. Such a server can have any host name.
func bitrixKey(text string, at int) (Secret, bool) {
	match := bitrixAddress().FindStringSubmatchIndex(text[at:min(len(text), at+longestName)])
	if match == nil {
		return Secret{}, false
	}
	return named(text, at+match[2], at+match[3], vagueName)
}

// telegramToken returns the bot token, digits:letters, whose digits end the word.
func telegramToken(text string, start, end int) (Secret, bool) {
	digits := strings.TrimPrefix(text[start:end], "bot")
	if len(digits) < 8 || !strings.HasPrefix(text[end:], ":AA") || strings.Trim(digits, "0123456789") != "" {
		return Secret{}, false
	}
	last := runEnd(text, end+1, "")
	return Secret{end - len(digits), last, "a Telegram bot token"}, last-end > 30
}

// privateKey returns the PEM block that starts at text[at], to its end or that of the text.
func privateKey(text string, at int) (Secret, bool) {
	const closing = "PRIVATE KEY-----"
	if !strings.HasPrefix(text[at:], "-----BEGIN ") {
		return Secret{}, false
	}
	header := strings.Index(text[at:min(at+60, len(text))], closing)
	if header < 0 {
		return Secret{}, false
	}
	body := at + header + len(closing)
	end := runEnd(text, body, "+/=:, \r\n\\")
	if length := strings.Index(text[body:end], closing); length >= 0 {
		end = body + length + len(closing)
	}
	// A last backslash escapes the quote that follows.
	end = body + len(strings.TrimRight(text[body:end], `\`))
	return Secret{at, end, "a private key"}, end-body > 2*len(closing)
}

// runEnd returns where the word characters and the extra ones end, a sentence's full stop left out.
func runEnd(text string, from int, extra string) int {
	end := from
	for end < len(text) && (isWord(text[end]) || extra != "" && strings.IndexByte(extra, text[end]) >= 0) {
		end++
	}
	for end > from && text[end-1] == '.' {
		end--
	}
	return end
}
