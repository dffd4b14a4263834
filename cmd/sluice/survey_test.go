package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"
)

const (
	// A feature is repeated until it has had this much time, with what comes before each round, or this many rounds.
	surveyTime   = 300 * time.Millisecond
	surveyRounds = 15
	// longRound is so long that warming up is a small part of it.
	longRound = 4 * time.Second
)

// measurement is what one round of a feature takes.
type measurement struct {
	median, processor time.Duration
	requests          int
	peakMiB           float64
}

// BenchmarkSurvey times each feature on a usual input and on one ten times as large, and prints a table.
func BenchmarkSurvey(b *testing.B) {
	small, large := newWorld(b, 1), newWorld(b, 10)
	var text bytes.Buffer
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "Feature\tThrough\tSmall input\tSmall ms\tLarge ms\tGrowth\tCPU ms\tRequests\tPeak MiB")
	for _, f := range features() {
		for _, way := range f.ways {
			b.Run(f.name+"/"+way.through, func(b *testing.B) {
				s, l := small.measure(b, way), large.measure(b, way)
				fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\t%.1f\t%.1f\t%.1f, %.1f\t%d, %d\t%.0f, %.0f\n", f.name, way.through, f.input, ms(s.median), ms(l.median),
					ms(l.median)/ms(s.median), ms(s.processor), ms(l.processor), s.requests, l.requests, s.peakMiB, l.peakMiB)
				b.ReportMetric(0, "ns/op") // which would count the setting up
				b.ReportMetric(ms(s.median), "small-ms")
				b.ReportMetric(ms(l.median), "large-ms")
			})
		}
	}
	_ = table.Flush() // into memory
	fmt.Printf("\n%s\n", &text)
}

func ms(d time.Duration) float64 { return 1000 * d.Seconds() }

// measure gives the feature processes of its own. Its first round warms them up, and counts only if it is a long one.
func (w *world) measure(b *testing.B, way way) (m measurement) {
	t := &trial{world: w, b: b}
	defer t.end()
	way.start(t)
	var times []time.Duration
	for spent := time.Duration(0); spent < surveyTime && t.round <= surveyRounds; t.round++ {
		began := time.Now()
		if way.before != nil {
			way.before(t)
		}
		w.fake.ForgetRequests()
		used, start := t.processorTime(), time.Now()
		way.run(t)
		if took := time.Since(start); t.round > 0 || took > longRound {
			times = append(times, took)
			spent += time.Since(began)
			m.processor += t.processorTime() - used
		}
	}
	slices.Sort(times)
	m.median = times[len(times)/2]
	m.processor /= time.Duration(len(times))
	m.requests = len(w.fake.Requests())
	for _, server := range t.servers {
		t.notePeak(server)
	}
	m.peakMiB = t.peakMiB
	return m
}

// trial is the measuring of one feature in one world.
type trial struct {
	*world
	b     *testing.B
	round int
	// servers are Sluice's processes that outlast a round.
	servers []*exec.Cmd
	agent   *wire
	console *browser
	// commandTime is the processor time of the commands that have ended.
	commandTime time.Duration
	peakMiB     float64
}

func (t *trial) end() {
	for _, server := range t.servers {
		_ = server.Process.Signal(os.Interrupt)
		_ = server.Wait()
	}
	t.servers = nil
}

// processorTime is that of Sluice and its engine. Like notePeak, it learns nothing of a running process without /proc.
func (t *trial) processorTime() time.Duration {
	sum := t.commandTime
	for _, server := range t.servers {
		threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*", server.Process.Pid))
		for _, thread := range threads {
			text, _ := os.ReadFile(thread + "/schedstat")
			var running time.Duration
			_, _ = fmt.Sscan(string(text), &running)
			sum += running
			children, _ := os.ReadFile(thread + "/children")
			for pid := range strings.FieldsSeq(string(children)) {
				sum += engineTime(pid)
			}
		}
	}
	return sum
}

// engineTime is only exact to a hundredth of a second, but it counts the engine's many threads that have ended.
func engineTime(pid string) time.Duration {
	const tick = 10 * time.Millisecond
	stat, _ := os.ReadFile("/proc/" + pid + "/stat")
	// After the program's name, the ticks in its own code and in the kernel are the twelfth and thirteenth fields.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 13 {
		return 0
	}
	var user, system int64
	_, _ = fmt.Sscan(fields[11]+" "+fields[12], &user, &system)
	return time.Duration(user+system) * tick
}

func (t *trial) notePeak(cmd *exec.Cmd) {
	t.peakMiB = max(t.peakMiB, statusMiB(fmt.Sprint(cmd.Process.Pid), "VmHWM:"))
}

// statusMiB reads one of the sizes that Linux gives of a process.
func statusMiB(pid, field string) float64 {
	status, _ := os.ReadFile("/proc/" + pid + "/status")
	_, rest, _ := strings.Cut(string(status), field)
	var kib float64
	_, _ = fmt.Sscan(rest, &kib)
	return kib / 1024
}

// shell runs a command in the world's folder. It fails unless the output holds want, as exit codes also report findings.
func (t *trial) shell(line, want string) string {
	cmd := command(t.env, strings.Fields(t.expand(line))...)
	var out bytes.Buffer
	cmd.Dir, cmd.Stdout, cmd.Stderr = t.folder, &out, &out
	if err := cmd.Start(); err != nil {
		t.b.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() { ended <- cmd.Wait() }()
	// Memory can be read only while the command runs, so that is done only in the first round.
	for t.round == 0 && len(ended) == 0 {
		t.notePeak(cmd)
		time.Sleep(time.Millisecond)
	}
	if err := <-ended; !strings.Contains(out.String(), want) || want == "" && err != nil {
		t.b.Fatalf("sluice %s should print %q, but gave %v: %.2000s", line, want, err, &out)
	}
	t.commandTime += cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	return out.String()
}

func (t *trial) call(tool, arguments, want string) string {
	return t.agent.call(tool, t.expand(arguments), want)
}
