package web

import (
	"encoding/json"
	"maps"
	"net/http"

	"github.com/prometheus/common/model"
)

// A targetGroup is one entry of Prometheus's HTTP discovery format.
type targetGroup struct {
	Targets []string          `json:"targets"`
	Labels  map[string]string `json:"labels"`
}

func (s *server) discovery(w http.ResponseWriter, r *http.Request) {
	var groups []targetGroup
	for _, t := range s.Fleet.Targets() {
		c := t.Config
		g := newGroup(r, "/probe", c.Name)
		g.Labels[model.ParamLabelPrefix+"target"] = c.Name
		maps.Copy(g.Labels, c.Labels)
		// Both or neither: Prometheus drops a target whose timeout exceeds its interval.
		if c.Timeout > 0 {
			g.Labels[model.ScrapeTimeoutLabel] = model.Duration(c.Timeout).String()
			g.Labels[model.ScrapeIntervalLabel] = model.Duration(c.Interval).String()
		}
		groups = append(groups, g)
	}
	// An instance of its own, so that one job can also scrape /metrics at this address.
	groups = append(groups, newGroup(r, "/fabric/metrics", r.Host+"/fabric"))

	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(groups); err != nil {
		s.Logger.Debug("sending the list of targets failed", "err", err)
	}
}

// newGroup points Prometheus back at the address by which it reached us.
func newGroup(r *http.Request, path, instance string) targetGroup {
	labels := map[string]string{model.MetricsPathLabel: path, model.InstanceLabel: instance}
	// Plain HTTP may be the last hop behind a TLS proxy, so it leaves the job's scheme alone.
	if r.TLS != nil {
		labels[model.SchemeLabel] = "https"
	}
	return targetGroup{Targets: []string{r.Host}, Labels: labels}
}
