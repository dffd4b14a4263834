package console

import (
	"cmp"
	"context"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/sluice-mcp/sluice/internal/analysis/health"
	"github.com/sluice-mcp/sluice/internal/app"
	"github.com/sluice-mcp/sluice/internal/usecase/incidents"
)

// Bounds on the page of incidents.
const (
	maxOpenShown  = 100
	maxEndedShown = 20
	chartsPerPage = 24
)

// boards returns the records of the environments in the person's scope, or of the one that the request names.
func (c *Console) boards(r *http.Request, s *Session) ([]app.Board, error) {
	if !s.SeesIncidents() {
		return nil, &Refusal{http.StatusForbidden, "Incidents are not shown to you", "They are for authors, approvers and admins."}
	}
	org, err := s.organization(r.Context())
	if err != nil {
		return nil, err
	}
	actor := s.Person
	if s.Member != nil {
		actor = s.Member.PrincipalID
	}
	boards, err := c.Hub.Boards(r.Context(), org, s.Inbox.Member, actor)
	name := r.FormValue("environment")
	return slices.DeleteFunc(boards, func(b app.Board) bool { return name != "" && b.Environment.Name != name }), err
}

// incidentsPage is about every workflow, or about one if Workflow is set.
type incidentsPage struct {
	Workflow    string
	Looks       []lastLook
	Open, Ended []incidentRow
	// MoreOpen counts those that the page has no room for.
	MoreOpen int
	Charts   []*workflowCard
	Period   period
	// Query is the page's own, to which its forms lead back.
	Query url.Values
	// Previous and Next lead to more charts.
	Previous, Next string
}

// lastLook is how far an environment's records can be trusted.
type lastLook struct {
	Place  place
	At     time.Time
	HasKey bool
	// Failure says why the looks have failed since FailingSince.
	Failure      string
	FailingSince time.Time
	// Stale is set if no watcher seems to be at work.
	Stale bool
}

type incidentRow struct {
	*incidents.Incident
	Place place
	// Page has the workflow alone, and Editor is its address in n8n.
	Page, Editor string
}

// incidentEntry is a row with what it needs of its page.
type incidentEntry struct {
	incidentRow
	Query     url.Values
	ShowPlace bool
}

// Entry fits a row to the page.
func (v *incidentsPage) Entry(row incidentRow) incidentEntry {
	return incidentEntry{row, v.Query, len(v.Looks) > 1}
}

type workflowCard struct {
	incidents.Workflow
	Place place
	Page  string
	// Open counts its open incidents, and Loud those of them that are not muted.
	Open, Loud int
	Chart      *chart

	board     app.Board
	incidents []*incidents.Incident
}

func placeOf(b app.Board) place {
	return newPlace(b.Environment.Name, b.Instance, b.Environment.Production)
}

// workflowPage is the address, below the console's, of one workflow's incidents.
func workflowPage(b app.Board, workflowID string) string {
	return "incidents?" + url.Values{"environment": {b.Environment.Name}, "workflow": {workflowID}}.Encode()
}

func (c *Console) incidents(w http.ResponseWriter, r *http.Request, s *Session) error {
	boards, err := c.boards(r, s)
	if err != nil {
		return err
	}
	v := &incidentsPage{Workflow: r.FormValue("workflow"), Period: periodNamed(r.FormValue("period")), Query: r.URL.Query()}
	for _, b := range boards {
		v.Looks = append(v.Looks, c.lastLookAt(b, s))
		if err := v.add(r.Context(), b); err != nil {
			return err
		}
	}
	v.rank()
	title := "Incidents"
	if v.Workflow != "" && len(v.Charts) > 0 {
		title = "Incidents of " + v.Charts[0].Name
	}
	if err := v.draw(r.Context()); err != nil {
		return err
	}
	return c.render(w, http.StatusOK, "incidents", page{Tab: "incidents", Title: title, Session: s, Data: v})
}

func (c *Console) lastLookAt(b app.Board, s *Session) lastLook {
	const staleAfter = 10 * time.Minute
	look := lastLook{Place: placeOf(b), At: b.LookedAt, HasKey: b.HasKey}
	look.Stale = time.Since(b.LookedAt) > max(staleAfter, 3*c.Hub.Config.WatchEvery)
	if f := b.Failure; f != nil {
		look.FailingSince = f.Since
		look.Failure = causeFor(s, f.Err())
	}
	return look
}

// add takes in what one environment has.
func (v *incidentsPage) add(ctx context.Context, b app.Board) error {
	ended, err := b.Ended(ctx, v.Workflow)
	if err != nil {
		return err
	}
	cards := map[string]*workflowCard{}
	for _, w := range b.Workflows() {
		if v.Workflow == "" || w.Label.ID == v.Workflow {
			cards[w.Label.ID] = &workflowCard{Workflow: w, Place: placeOf(b), Page: workflowPage(b, w.Label.ID), board: b}
			v.Charts = append(v.Charts, cards[w.Label.ID])
		}
	}
	for _, i := range slices.Concat(b.Open, ended) {
		if v.Workflow != "" && i.WorkflowID != v.Workflow {
			continue
		}
		row := incidentRow{i, placeOf(b), workflowPage(b, i.WorkflowID), b.Instance + "/workflow/" + url.PathEscape(i.WorkflowID)}
		if i.EndedAt.IsZero() {
			v.Open = append(v.Open, row)
		} else {
			v.Ended = append(v.Ended, row)
		}
		if card := cards[i.WorkflowID]; card != nil {
			card.take(i)
		}
	}
	return nil
}

func (card *workflowCard) take(i *incidents.Incident) {
	card.incidents = append(card.incidents, i)
	if !i.EndedAt.IsZero() {
		return
	}
	card.Open++
	if i.Mute == nil {
		card.Loud++
	}
}

// rank puts the environments' lists into one order, and cuts them to the page.
func (v *incidentsPage) rank() {
	slices.SortStableFunc(v.Open, func(a, b incidentRow) int {
		return cmp.Or(incidents.CompareMuted(a.Incident, b.Incident), health.CompareHarm(a.Finding, b.Finding))
	})
	v.MoreOpen = max(len(v.Open)-maxOpenShown, 0)
	v.Open = v.Open[:len(v.Open)-v.MoreOpen]
	slices.SortStableFunc(v.Ended, func(a, b incidentRow) int { return b.EndedAt.Compare(a.EndedAt) })
	v.Ended = v.Ended[:min(len(v.Ended), maxEndedShown)]
	slices.SortStableFunc(v.Charts, func(a, b *workflowCard) int { return cmp.Or(b.Loud-a.Loud, b.Open-a.Open) })

	from, _ := strconv.Atoi(v.Query.Get("from")) // anything else is the first page
	from = min(max(from, 0), len(v.Charts))
	to := min(from+chartsPerPage, len(v.Charts))
	if from > 0 {
		v.Previous = v.With("from", strconv.Itoa(max(from-chartsPerPage, 0)))
	}
	if to < len(v.Charts) {
		v.Next = v.With("from", strconv.Itoa(to))
	}
	v.Charts = v.Charts[from:to]
}

func (v *incidentsPage) draw(ctx context.Context) error {
	for _, card := range v.Charts {
		hours, err := card.board.Hours(ctx, card.Workflow)
		if err != nil {
			return err
		}
		card.Chart = newChart(v.Period, card.LookedAt, hours, card.incidents)
	}
	return nil
}

// With is the address of this page's charts with one value of the query changed.
func (v *incidentsPage) With(name, value string) string {
	query := maps.Clone(v.Query)
	query.Set(name, value)
	return "?" + query.Encode() + "#runs"
}

// CanLook reports whether the console has the key of any of the page's environments.
func (v *incidentsPage) CanLook() bool {
	return slices.ContainsFunc(v.Looks, func(l lastLook) bool { return l.HasKey })
}

// Looked reports whether there is anything to go by.
func (v *incidentsPage) Looked() bool {
	return len(v.Charts) > 0 || v.Workflow == "" && slices.ContainsFunc(v.Looks, func(l lastLook) bool { return !l.At.IsZero() })
}

var kindNames = map[health.Kind]string{
	health.Failure: "failed runs", health.SwallowedError: "swallowed error", health.NoEffect: "no effect",
	health.MissedSchedule: "missed schedule", health.FieldMissing: "missing field", health.FieldType: "changed type",
	health.Stuck: "stuck", health.QuietTrigger: "quiet trigger", health.Slow: "slow", health.Objective: "objective missed",
}

// KindName words the incident's kind.
func (i incidentRow) KindName() string { return cmp.Or(kindNames[i.Kind], string(i.Kind)) }

// Tone is the class that colours it.
func (i incidentRow) Tone() string {
	switch {
	case i.Mute != nil || !i.EndedAt.IsZero():
		return ""
	case i.Minor:
		return "warn"
	}
	return "bad"
}
