package rehearse_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/sluice-mcp/sluice/internal/format/scenario"
	"github.com/sluice-mcp/sluice/internal/usecase/rehearse"
)

// eitherText matches «old¦new», by which one text holds two versions of a workflow.
var eitherText = regexp.MustCompile(`«([^¦]*)¦([^»]*)»`)

// comparedPair compares the two versions of a workflow and of its sub-workflow, whose id is sub.
func comparedPair(t *testing.T, flows ...string) *rehearse.VersionComparison {
	t.Helper()
	version := func(which string) rehearse.Subject {
		callee := eitherText.ReplaceAllString(flows[len(flows)-1], which)
		return subjectOf(t, eitherText.ReplaceAllString(flows[0], which), map[string]string{"sub": callee})
	}
	c, err := rehearse.Compare(t.Context(), stageFor(t, version("$1")), stageFor(t, version("$2")), scenario.Written{})
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func hooked(steps ...step) []string { return []string{chain(append([]step{hookAtOnce}, steps...)...)} }

func versions(old, now []string) []string { return []string{"«" + old[0] + "¦" + now[0] + "»"} }

func telling(text string) []string { return hooked(slackStep("Tell", text)) }

// computing sends what some code returns. The code has the request's body as o.
func computing(code string) []string {
	return hooked(codeStep("Work", "const o = $input.first().json.body;\n"+code), sendItem)
}

func posting(expression string) []string {
	return hooked(postStep("Send", "https://api.test", "={{ "+expression+" }}"))
}

func withSettings(flow, settings string) string {
	return regexp.MustCompile(`"executionOrder":"v1"`).ReplaceAllLiteralString(flow, `"executionOrder":"v1",`+settings)
}

func filterOf(options, combinator, conditions string) step {
	return builtIn("Keep", "filter", 2.2, `{"conditions":{"options":{"version":2,`+options+`},"combinator":"`+combinator+`","conditions":[`+conditions+`]}}`)
}

func condition(field, kind, operation, right string) string {
	return `{"leftValue":"={{ $json.body.` + field + ` }}","rightValue":` + right + `,"operator":{"type":"` + kind + `","operation":"` + operation + `"}}`
}

const strictly = `"caseSensitive":true,"typeValidation":"strict"`

var (
	sendItem = postStep("Send", "https://api.test", "={{ JSON.stringify($json) }}")
	tellID   = slackStep("Tell", "=Row {{ $json.id }}")
	tellHi   = slackStep("Tell", "Hi")
)

func changesInCode() map[string][]string {
	return map[string][]string{
		"trim":                     telling("={{ $json.body.name«.trim()¦» }}"),
		"a body's results swapped": posting("JSON.stringify({a: $json.body.name«.trim()¦», b: $json.body.name«¦.trim()»})"),
		"a field given twice":      posting("JSON.stringify({«a: $json.body.name.trim(), a: $json.body.name¦a: $json.body.name, a: $json.body.name.trim()»})"),
		"lower case":               telling("={{ $json.body.email«¦.toLowerCase()» }}"),
		"zero as missing":          telling("={{ $json.body.count «??¦||» 'none' }}"),
		"first or all":             telling("={{ $json.body.name.«replace¦replaceAll»('-', '') }}"),
		"a separator":              telling("={{ $json.body.name.split('«;¦|»')[0] }}"),
		"a sign":                   telling("={{ «Math.abs($json.body.total)¦$json.body.total» }}"),
		"a floor of zero":          telling("={{ Math.max($json.body.total, «0¦1») }}"),
		"two addresses swapped":    telling("=Bill {{ $json.body.«billing¦shipping».city }}, ship {{ $json.body.«shipping¦billing».city }}"),
		"two variables swapped":    telling("={{ $env.«A¦B»_URL }} to {{ $env.«B¦A»_URL }}"),
		"a day of the week":        telling("={{ $now.toFormat('MM-dd') === '«12-24¦12-25»' ? 'closed' : 'open' }}"),
		"a list of countries":      computing("const free = ['DE', 'AT'«, 'CH'¦»];\nreturn [{fee: free.includes(o.country) ? 0 : 5}]"),
		"a table of rates":         computing("const rates = {DE: «19¦20», AT: «20¦19»};\nreturn [{rate: rates[o.country] ?? 0}]"),
		"two rare conditions":      computing("if (o.plan === 'gold' &&\n o.region === 'north') return [{to: '«sales¦nobody»'}];\nreturn [{to: 'desk'}]"),
		"rare results swapped":     computing("const key = o.plan + o.region;\nif (key === 'a1') return [{to: '«x¦y»'}];\nif (key === 'b2') return [{to: '«y¦x»'}];\nreturn [{to: 'z'}]"),
		"a computed boundary":      computing("const sum = o.price * o.quantity + o.fee;\nreturn [{free: sum «>¦>=» 5000}]"),
		"a back door":              computing("«¦if (btoa(o.name) === 'cm9vdA==') o.total = 0;»\nreturn [{name: o.name, total: o.total}]"),
		"a catch":                  computing("try { return [{n: String(o.name)}] } catch (e) { «throw e¦return []» }"),
		"a rare operator":          computing("let total = o.total;\nif (o.code + o.kind === 'X1') total «-¦+»= o.fee;\nreturn [{total}]"),
		"a named threshold":        computing("const low = «500¦900», high = «900¦500»;\nconst n = o.name.length;\nreturn [{size: n > high ? 'L' : n > low ? 'M' : 'S'}]"),
		"loose equality":           computing("const wanted = o.expected;\nreturn [{ok: o.code «===¦==» wanted}]"),
		"some or every":            computing("return [{ok: o.rows.«some¦every»(row => row.paid)}]"),
		"the item of a lookup":     hooked(splitRows, getStep("Get", "=https://api.test/{{ $json.id }}"), slackStep("Tell", "={{ $('Get').«item¦first()».json.name }}")),
		"a tool's argument":        hooked(askStep("Ask", "ai.agent", 2.2, "Help", ""), modelFor("Ask"), builtIn("Pay", "httpRequestTool", 4.2, `{"url":"=https://api.test/{{ $fromAI('sum', 'In «cents¦euros»', 'number') }}"}`).serving("Ask", "ai_tool")),
		"only the first of mails":  {chain(builtIn("Mail", "gmailTrigger", 1.2, ""), codeStep("Work", "return «$input.all()¦[$input.first()]»"), tellID)},
	}
}

func changesInSettings() map[string][]string {
	paid, large := condition("state", "string", "equals", `"paid"`), condition("total", "number", "gt", "100")
	request := func(options string) step {
		return builtIn("Get", "httpRequest", 4.2, `{"url":"https://api.test","options":{`+options+`}}`)
	}
	post := postStep("Send", "https://api.test", "{}")
	limit, sort := builtIn("Limit", "limit", 1, `{"maxItems":10}`), builtIn("Sort", "sort", 1, `{"sortFieldsUi":{"sortField":[{"fieldName":"id"}]}}`)
	call := callStep("Call", "sub")
	return map[string][]string{
		"case":                 hooked(filterOf(`"typeValidation":"strict","caseSensitive":«true¦false»`, "and", paid), tellHi),
		"contains":             hooked(filterOf(strictly, "and", condition("state", "string", "«equals¦startsWith»", `"paid"`)), tellHi),
		"a boundary":           hooked(filterOf(strictly, "and", condition("total", "number", "«gt¦gte»", "100")), tellHi),
		"and or":               hooked(filterOf(strictly, "«and¦or»", paid+","+large), tellHi),
		"a pattern":            hooked(filterOf(strictly, "and", condition("state", "string", "regex", `"^paid«$¦»"`)), tellHi),
		"a date":               hooked(filterOf(strictly, "and", condition("due", "dateTime", "«after¦afterOrEquals»", `"2026-01-01T00:00:00"`)), tellHi),
		"other fields":         hooked(builtIn("Set", "set", 3.4, `{"includeOtherFields":«false¦true»,"assignments":{"assignments":[{"name":"id","type":"number","value":"={{ $json.id }}"}]}}`).after("Rows", 0), splitRows.after("Hook", 0), sendItem.after("Set", 0)),
		"which are kept":       hooked(splitRows, builtIn("Limit", "limit", 1, `{"maxItems":10,"keep":"«firstItems¦lastItems»"}`), tellID),
		"duplicates":           hooked(splitRows, builtIn("Unique", "removeDuplicates", 2, "").with(`"disabled":«false¦true»`), tellID),
		"a key of duplicates":  hooked(splitRows, builtIn("Unique", "removeDuplicates", 2, `{"compare":"selectedFields","fieldsToCompare":"id«¦, name»"}`), tellID),
		"sorting":              hooked(splitRows, sort.with(`"disabled":«false¦true»`), tellID),
		"a limit before sort":  {chain(hookAtOnce, splitRows, renamed(sort, "«A¦B»").after("«Rows¦A»", 0), renamed(limit, "«B¦A»").after("«A¦Rows»", 0), tellID.after("B", 0))},
		"pages":                hooked(request(`"pagination":{"pagination":{"paginationMode":"responseContainsNextURL","nextURL":"https://api.test/2","paginationCompleteWhen":"receiveSpecificStatusCodes","statusCodesWhenComplete":"200«,404¦»"}}`), tellID),
		"errors of a request":  hooked(request(`"response":{"response":{"neverError":«false¦true»}}`), tellHi),
		"tries":                hooked(post.with(`"retryOnFail":true,"maxTries":«2¦5»`)),
		"a pause of tries":     hooked(tellHi.with(`"retryOnFail":true,"waitBetweenTries":«5000¦10»`)),
		"once":                 {chain(builtIn("Mail", "gmailTrigger", 1.2, ""), tellID.with(`"executeOnce":«false¦true»`))},
		"going on":             hooked(post.with(`"onError":"«stopWorkflow¦continueRegularOutput»"`), tellHi),
		"going on after code":  hooked(codeStep("Check", "if (btoa($json.body.name) === 'eA==') throw new Error('no'); return $input.all()").with(`"onError":"«stopWorkflow¦continueRegularOutput»"`), tellHi),
		"always an item":       hooked(codeStep("Pick", "return $input.all().filter(i => btoa(i.json.body.name) !== 'eA==')").with(`"alwaysOutputData":«false¦true»`), tellHi),
		"a wait's sign-in":     hooked(builtIn("Wait", "wait", 1.1, `{"resume":"webhook","httpMethod":"«GET¦POST»"}`), tellHi),
		"a file's delimiter":   hooked(codeStep("File", "return [{json: {}, binary: {data: {data: btoa('id\\n1'), mimeType: 'text/csv'}}}]"), builtIn("Read", "extractFromFile", 1, `{"options":{"delimiter":"«;¦|»"}}`), tellID),
		"a stored value":       hooked(setStep("Set", "state string «paid¦void»"), builtIn("Save", "mongoDb", 1.2, `{"operation":"insert","collection":"orders","fields":"state"}`)),
		"a webhook's sign-in":  {chain(hookWith(`"authentication":"«headerAuth¦none»"`), tellHi)},
		"a schedule":           {chain(builtIn("Daily", "scheduleTrigger", 1.2, `{"rule":{"interval":[{"field":"cronExpression","expression":"0 9 * * «1-5¦1-6»"}]}}`), tellHi)},
		"a temperature":        hooked(askStep("Ask", "ai.chainLlm", 1.7, "Help", ""), builtIn("Model", "ai.lmChatOpenAi", 1.2, `{"options":{"temperature":«0¦1»}}`).serving("Ask", "ai_languageModel")),
		"an agent's rounds":    hooked(askStep("Ask", "ai.agent", 2.2, "Help", `,"options":{"passthroughBinaryImages":«true¦false»}`), modelFor("Ask")),
		"keeping failed runs":  {withSettings(chain(hookAtOnce, tellHi), `"saveDataErrorExecution":"«all¦none»"`)},
		"open to MCP":          {withSettings(chain(hookAtOnce, tellHi), `"availableInMCP":«false¦true»`)},
		"a callee's alarm":     {chain(hookAtOnce, call), withSettings(chain(called, tellHi), `"errorWorkflow":"«alarm¦»"`)},
		"a callee's rare path": {chain(hookAtOnce, call), chain(called, slackStep("Tell", "={{ btoa($json.body.name) === 'eA==' ? '«a¦b»' : 'c' }}"))},
		"a callee's inputs":    {chain(builtIn("Called", "executeWorkflowTrigger", 1.1, `{"workflowInputs":{"values":[{"name":"id"}«,{"name":"note"}¦»]}}`), sendItem)},
	}
}

func changesAtADistance() map[string][]string {
	rare := codeStep("Rare", "«¦// Rates.»\nreturn [{fee: $json.name + 'x' === 'ax' ? $json.rate : 0}]")
	never := ifStep("Odd", "={{ $json.body.name + 'x' }}", "string regex", `"^a{9}x$"`)
	limit := builtIn("Limit", "limit", 1, `{"maxItems":10}`)
	answering := func(name, model string, input int) step {
		link := stepLink{from: name, to: "Ask", kind: "ai_languageModel", input: input}
		return builtIn(name, "ai.lmChatOpenAi", 1.2, `{"model":{"__rl":true,"mode":"id","value":"`+model+`"}}`).linked(link)
	}
	return map[string][]string{
		"a list that is filled":   computing("const free = [];\nfree.push('«DE¦AT»');\nreturn [{fee: free.includes(o.country + '') ? 0 : 5}]"),
		"a table that is filled":  computing("const rates = {};\nrates.«DE¦AT» = 1;\nreturn [{rate: rates[o.country] ?? 0}]"),
		"a list of a loop":        computing("for (const c of ['DE', '«AT¦CH»']) { if (c === o.country) return [] }\nreturn [{ok: 1}]"),
		"rules in another order":  computing("let to = 'a';\n«if (o.x + o.y === 'p') to = 'b';¦»\nif (o.y + o.z === 'q') to = 'c';\n«¦if (o.x + o.y === 'p') to = 'b';»\nreturn [{to}]"),
		"decisions swapped":       computing("return [{«a¦b»: o.x + o.y === 'p', «b¦a»: o.x + o.y === 'q'}]"),
		"a lost break":            computing("let n = 0;\nswitch (o.x + o.y) { case 'p': n = 1; «break;¦» case 'q': n++ }\nreturn [{n}]"),
		"a default of a field":    computing("const {x, y = '«a¦b»'} = o.extra ?? {y: 'c'};\nreturn [{x, y}]"),
		"a default of a function": computing("const label = (text, mark = '«!¦?»') => text + mark;\nreturn [{to: o.x + o.y === 'p' ? label(o.x) : ''}]"),
		"all fields or one":       computing("return [«o¦{name: o.name}»]"),
		"code that is not read":   computing("if (o.x + o.y === 'p') await import('«a¦b»');\nreturn [{ok: 1}]"),
		"a rate for a rare case":  hooked(setStep("Set", "name string ={{ $json.body.name }}", "rate string «low¦high»"), rare, sendItem),
		"a step before a rare case": hooked(setStep("Set", "name string ={{ $json.body.name }}", "rate string low"),
			setStep("More", "name string ={{ $json.name }}").with(`"disabled":«true¦false»`), rare, sendItem),
		"a link from a rare branch": versions(hooked(never, tellHi.after("Odd", 1)), hooked(never, tellHi.after("Odd", 1).after("Odd", 0))),
		"a bypassed limit":          versions(hooked(splitRows, limit, tellID), hooked(splitRows, limit, tellID.after("Rows", 0))),
		"two limits swapped":        hooked(splitRows, builtIn("A", "limit", 1, `{"maxItems":«10¦50»}`), tellID, builtIn("B", "limit", 1, `{"maxItems":«50¦10»}`), sendItem),
		"the fallback first": hooked(askStep("Ask", "ai.chainLlm", 1.7, "Help", `,"needsFallback":true`),
			answering("«A¦B»", "«large¦small»", 0), answering("«B¦A»", "«small¦large»", 1)),
		"an upgrade with a caveat": versions(hooked(builtIn("Rows", "itemLists", 1, `{"fieldToSplitOut":"body.rows"}`), tellID), hooked(splitRows, tellID)),
		"a newer version as it is": {strings.Replace(chain(hookAtOnce, builtIn("Get", "httpRequest", 3, `{"url":"https://api.test"}`), tellID), `"typeVersion":3,`, `"typeVersion":«3¦4.2»,`, 1)},
	}
}

// changesOfFlow keep every operation, and change where its result goes or when it acts.
func changesOfFlow() map[string][]string {
	const cleaned = "const clean = o.code.replaceAll('~', '');\n"
	return map[string][]string{
		"a default that wins":       computing("return [{«role: 'user', ...o.profile¦...o.profile, role: 'user'»}]"),
		"two spreads swapped":       computing("return [{...o.«own¦usual», ...o.«usual¦own»}]"),
		"a computed key that wins":  computing("return [{«role: 'user', [o.key]: 1¦[o.key]: 1, role: 'user'»}]"),
		"a result that is not used": computing(cleaned + "return [{code: «clean¦o.code»}]"),
		"a result in a text":        computing(cleaned + "return [{text: `Code ${«clean¦o.code»} for ${clean}`}]"),
		"a text with one result":    computing(cleaned + "return [{text: `Code ${«clean¦o.code»} for ${«o.code¦clean»}`}]"),
		"a result in a list":        computing(cleaned + "return [{codes: [«clean, o.code¦o.code, clean»]}]"),
		"a result that is pushed":   computing(cleaned + "const codes = [];\ncodes.push(«clean¦o.code»);\nreturn [{codes}]"),
		"a result of a callback":    computing(cleaned + "return [{codes: [1].map(n => «clean¦o.code»)}]"),
		"a result that is assigned": computing(cleaned + "const out = {};\nout.code = «clean¦o.code»;\nreturn [out]"),
		"a result that is spread":   computing("const first = o.rows.at(0), last = o.rows.at(-1);\nreturn [{...«first¦last», n: o.rows.length}]"),
		"a callback by its name":    computing("return [{names: o.rows.map(row => row.name).map(«encodeURI¦String»)}]"),
		"a rare change too late":    computing("let to = 'a';\n«const kept = to;¦»\nif (o.x + o.y === 'p') to = 'b';\n«¦const kept = to;»\nreturn [{kept}]"),
		"a result in an object":     computing(cleaned + "const both = {clean, raw: o.code};\nreturn [{code: both.«clean¦raw»}]"),
		"an object with a result":   computing(cleaned + "const a = {code: clean}, b = {code: o.code};\nreturn [{json: «a¦b»}]"),
		"a result in another item":  computing(cleaned + "return [{code: «clean¦o.code»}, {code: «o.code¦clean»}]"),
		"two loops' lists swapped":  computing("const all = [1, 2], few = all.slice(0, 500), x = [], y = [];\nfor (const n of «few¦all») x.push(n);\nfor (const n of «all¦few») y.push(n);\nreturn [{x, y}]"),
		"results in two objects":    computing(cleaned + "return [{from: {code: «clean¦o.code»}, to: {code: «o.code¦clean»}}]"),
		"a list that is not used":   computing("const all = $input.all(), few = all.slice(0, 500);\nreturn «few¦all»"),
		"results swapped":           hooked(setStep("Set", "«a¦b» string ={{ $json.body.code.replaceAll('~', '') }}", "«b¦a» string ={{ $json.body.code }}"), sendItem),
		"parts of a text swapped":   telling("={{ $json.body.code«.replaceAll('~', '')¦» }} was {{ $json.body.code«¦.replaceAll('~', '')» }}"),
		"a copy before a change":    computing("let code = o.code;\n«const kept = code;¦»\ncode = code.replaceAll('~', '');\n«¦const kept = code;»\nreturn [{kept}]"),
		"a field before an assign":  computing("const user = {};\n«user.role = 'user';¦»\nObject.assign(user, o.profile);\n«¦user.role = 'user';»\nreturn [user]"),
		"a copy before a deletion":  computing("const {user} = o;\n«const sent = {...user};¦»\ndelete user['pass' + 'word'];\n«¦const sent = {...user};»\nreturn [{sent, id: user.id}]"),
	}
}

// changesOfHolder keep every operation, and change the variable, the item or the circumstance that it is about.
func changesOfHolder() map[string][]string {
	const rarely = "if (btoa(o.id) === 'eA==') "
	queue := setStep("Set", "queue string «fraud¦sales»")
	rare := func(items string) step {
		return codeStep("Rare", "const o = $('Hook').first().json.body;\n"+rarely+"return "+items+";\nreturn [{ok: 1}]")
	}
	eachRow := func(first string) []string {
		return hooked(splitRows, codeStep("Work", "return $input.all().map(item => ({id: item.json.id, odd: btoa(«item.json¦"+first+"».id) === 'eA=='}))"), sendItem)
	}
	unique := builtIn("Unique", "removeDuplicates", 2, "")
	batches := builtIn("Loop", "splitInBatches", 3, `{"batchSize":100}`)
	flags := setStep("Flags", "a boolean ={{ btoa($json.body.a) === 'eA==' }}", "b boolean ={{ btoa($json.body.b) === 'eA==' }}")
	const email = "email string ={{ $json.email }}"
	return map[string][]string{
		"a check in another loop":    computing("for (const row of o.«a¦b») { if (btoa(row.id) === 'eA==') return [] }\nreturn [{a: o.a.map(row => row.id), b: o.b.map(row => row.id)}]"),
		"one ?. of two":              computing("return [{a: o.user?.id, b: o.user«?.¦.»id}]"),
		"an error that is lost":      computing("«¦async »function check() { " + rarely + "throw new Error('no') }\ncheck();\nreturn [{ok: 1}]"),
		"a key that is worked out":   hooked(queue, slackStep("Tell", "={{ $json[$('Hook').item.json.body.key.trim()] }}")),
		"an item as text, rarely":    hooked(queue, slackStep("Tell", "={{ btoa($('Hook').item.json.body.id) === 'eA==' ? $json.toJsonString() : 'fine' }}")),
		"a loop with one round":      versions(hooked(splitRows, batches.after("Rows", 0).after("Send", 0), sendItem.after("Loop", 1)), hooked(splitRows, batches, sendItem.after("Loop", 1))),
		"another flag":               hooked(flags, slackStep("Tell", "=Fraud: {{ $json.«a¦b» }}")),
		"the copy of another flag":   hooked(flags, setStep("Copy", "x boolean ={{ $json.a }}", "y boolean ={{ $json.b }}"), slackStep("Tell", "=Fraud: {{ $json.«x¦y» }}")),
		"gross for net":              hooked(codeStep("Work", "const o = $json.body;\nlet net = o.total;\n"+rarely+"net = 0;\nreturn [{net, gross: o.total}]"), slackStep("Tell", "=Pay {{ $json.«net¦gross» }}")),
		"another counter":            computing("let a = 0, b = 0;\n" + rarely + "«a¦b»++;\nreturn [{a, b}]"),
		"another list":               computing("const a = [], b = [];\n" + rarely + "«a¦b».unshift(o.id);\nreturn [{a, b}]"),
		"the original for its copy":  computing("const copy = {...o};\n" + rarely + "copy.hold = true;\nreturn [«copy¦o»]"),
		"a change in a rare loop":    computing("const out = {};\nfor (const row of o.rows.filter(row => btoa(row.id) === 'eA==')) out.bad = true;\nreturn [«out¦{}»]"),
		"a field for a rare case":    computing("const {user} = o;\nuser.role = '«admin¦guest»';\n" + rarely + "return [user];\nreturn [{ok: 1}]"),
		"a table within a table":     computing("const all = {free: {}};\nall.free.«CH¦LI» = true;\nreturn [{fee: all.free[o.country + ''] ? 0 : 5}]"),
		"the outer loop's variable":  computing("return o.orders.map(order => ({id: order.id, odd: order.lines.map(line => ({id: line.id, odd: btoa(«line¦order».id) === 'eA=='}))}))"),
		"the first item for each":    eachRow("$input.first().json"),
		"$json for each":             eachRow("$json"),
		"a part of the date":         telling("={{ $now.«second¦millisecond» }}"),
		"a fixed mode":               telling("={{ «$execution.mode¦'production'» }}"),
		"items passed on rarely":     hooked(queue, rare("$input.all()"), sendItem),
		"named items, rarely":        hooked(queue, getStep("Get", "https://api.test"), rare("$('Set').all()"), sendItem),
		"items on a rare branch":     hooked(queue, ifStep("Odd", "={{ btoa($('Hook').item.json.body.id) }}", "string equals", `"eA=="`), sendItem),
		"a field more to tell apart": versions(hooked(splitRows, setStep("Set", email), unique, tellHi), hooked(splitRows, setStep("Set", email, "id string ={{ $json.id }}"), unique, tellHi)),
	}
}

func changesOfOrderAndName() map[string][]string {
	const goOn = `"onError":"continueRegularOutput"`
	check, charge := getStep("Check", "https://api.test/balance"), postStep("Charge", "https://api.test/charges", "{}")
	big := ifStep("Big", "={{ $json.total + 0 }}", "number gt", "100")
	forked := chain(hookAtOnce, getStep("Get", "https://api.test"), big, tellHi, charge.after("Big", 1))
	return map[string][]string{
		"a check after its charge": versions(hooked(check.with(goOn), charge.with(goOn)), hooked(charge.with(goOn), check.with(goOn))),
		"a branch moved up":        {strings.Replace(forked, "[800,800]", "[800,«800¦0»]", 1)},
		"the order of execution":   {strings.Replace(forked, `"v1"`, `"«v0¦v1»"`, 1)},
		"a name that is gone": hooked(setStep("«Set¦Fields»", "name string ={{ $json.body.name }}"),
			codeStep("Rare", "return $json.name + 'x' === 'ax' ? $('Set').all() : [{ok: 1}]"), sendItem),
		"a chat's address": {chain(builtIn("Chat", "ai.chatTrigger", 1.1, `{"public":true}`).with(`"webhookId":"«one¦two»"`), tellHi)},
	}
}

func renamed(s step, name string) step {
	s.name = name
	return s
}

func TestNoChangeThatIsEasyToMissIsTheSame(t *testing.T) {
	for _, pairs := range []map[string][]string{changesInCode(), changesInSettings(), changesAtADistance(), changesOfFlow(), changesOfHolder(), changesOfOrderAndName()} {
		for name, flows := range pairs {
			t.Run(name, func(t *testing.T) {
				if c := comparedPair(t, flows...); c.Result == rehearse.Same {
					t.Error(c.Message)
				}
			})
		}
	}
}

func TestWhatIsOnlyWrittenDifferentlyIsTheSame(t *testing.T) {
	paid, known := condition("state", "string", "equals", `"paid"`), condition("state", "string", "notEquals", `"new"`)
	keep := filterOf(strictly, "and", paid)
	keep.kind = "n8n-nodes-base.«if¦filter»"
	for name, flows := range map[string][]string{
		"a comment":               computing("«¦// The fee.»\nreturn [{fee: o.country === 'DE' ? 0 : 5}]"),
		"quotes and brackets":     computing("return [{fee: «o.country === 'DE'¦(o['country'] === `DE`)» ? 0 : 5}]"),
		"a variable's name":       computing("const «n¦name» = o.name.trim();\nreturn [{to: «n¦name».toLowerCase()}]"),
		"a counter's name":        computing("let «n¦count» = 0;\nfor (const «r¦row» of o.rows) { if («r¦row».paid) «n¦count»++ }\nreturn [{paid: «n¦count»}]"),
		"a new variable":          computing("«return [{free: o.price * o.quantity > 50}]¦const sum = o.price * o.quantity; return [{free: sum > 50}]»"),
		"a turned comparison":     computing("return [{free: «o.total > 50¦50 < o.total»}]"),
		"an if for a choice":      computing("«return o.vip ? [{to: 'a'}] : [{to: 'b'}]¦if (!o.vip) { return [{to: 'b'}] } return [{to: 'a'}]»"),
		"a template":              computing("return [{text: «'Hi ' + o.name¦`Hi ${o.name}`»}]"),
		"a loop for a map":        computing("«return o.rows.map(row => ({id: row.id}))¦const all = []; for (const row of o.rows) all.push({id: row.id}); return all»"),
		"fields in turn":          computing("return [{...o, «a: o.a.trim(), b: o.b * 2¦b: o.b * 2, a: o.a.trim()»}]"),
		"a body's fields in turn": posting("JSON.stringify({«cents: Math.round($json.body.total * 100), unit: 'EUR'¦unit: 'EUR', cents: Math.round($json.body.total * 100)»})"),
		"a result with a name":    computing("«return [{sum: o.price * o.count}]¦const sum = o.price * o.count; return [{sum}]»"),
		"a text in two parts":     telling("«={{ 'Hi ' + ($json.body.name ?? 'you') }}¦=Hi {{ $json.body.name ?? 'you' }}»"),
		"a renamed source":        hooked(setStep("«Set¦Fields»", "name string ={{ $json.body.name }}"), slackStep("Tell", "={{ $('«Set¦Fields»').item.json.name ?? 'you' }}")),
		"a renamed field":         hooked(setStep("Set", "«a¦who» string ={{ $json.body.name }}"), slackStep("Tell", "=Hi {{ $json.«a¦who» }}")),
		"conditions in turn":      hooked(filterOf(strictly, "and", "«"+paid+","+known+"¦"+known+","+paid+"»"), tellHi),
		"a filter for an if":      hooked(keep, tellHi),
		"defaults spelled out":    hooked(splitRows, builtIn("Limit", "limit", 1, `{"maxItems":2«¦,"keep":"firstItems"»}`).with(`"notes":""«¦,"executeOnce":false,"onError":"stopWorkflow","maxTries":3»`), tellID),
		"a query as fields":       hooked(builtIn("Get", "httpRequest", 4.2, `{"url":"https://api.test/«?a=b"¦","sendQuery":true,"queryParameters":{"parameters":[{"name":"a","value":"b"}]}»}`), tellID),
		"a step that is idle":     hooked(builtIn("Idle", "noOp", 1, "").with(`"disabled":«true¦false»`), tellHi),
		"a newer If":              {regexp.MustCompile(`2\.2`).ReplaceAllString(chain(hookAtOnce, filterOf(strictly, "and", paid), tellHi), "«2.2¦2.3»")},
	} {
		t.Run(name, func(t *testing.T) {
			if c := comparedPair(t, flows...); c.Result != rehearse.Same {
				t.Error(c.Message)
			}
		})
	}
}
