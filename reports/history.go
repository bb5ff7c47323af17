package reports

import (
	"encoding/json"
	"fmt"
	"io"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
)

// A History is what was seen, in the order in which it was seen. Watches of
// different kinds are not ordered against each other.
type History []Entry

// An Entry is one line of history.jsonl. Beside Spec and At, exactly one field is set.
type Entry struct {
	Spec string `json:"spec"`
	// At is the time since the spec began, on a monotonic clock.
	At Seconds `json:"at"`

	Step  string `json:"step,omitempty"`
	Pod   *Pod   `json:"pod,omitempty"`
	Node  *Node  `json:"node,omitempty"`
	Lease *Lease `json:"lease,omitempty"`
	Event *Event `json:"event,omitempty"`
	Fault *Fault `json:"fault,omitempty"`
	Call  *Call  `json:"call,omitempty"`
	Gap   *Gap   `json:"gap,omitempty"`
}

// Pod is a pod's state after a change.
type Pod struct {
	Namespace string          `json:"namespace"`
	Name      string          `json:"name"`
	UID       types.UID       `json:"uid"`
	Workload  string          `json:"workload,omitempty"`
	Node      string          `json:"node,omitempty"`
	Phase     corev1.PodPhase `json:"phase"`
	// Unschedulable is the scheduler's reason for leaving the pod Pending.
	Unschedulable string `json:"unschedulable,omitempty"`
	Started       bool   `json:"started,omitempty"`
	Ready         bool   `json:"ready,omitempty"`
	Terminating   bool   `json:"terminating,omitempty"`
	Deleted       bool   `json:"deleted,omitempty"`
}

// Node is a node's state after a change.
type Node struct {
	Name          string            `json:"name"`
	Ready         bool              `json:"ready"`
	Unschedulable bool              `json:"unschedulable,omitempty"`
	Labels        map[string]string `json:"labels,omitempty"`
	Taints        []corev1.Taint    `json:"taints,omitempty"`
	// Heartbeat is true if the change was the node reporting its own status.
	Heartbeat bool `json:"heartbeat,omitempty"`
	Deleted   bool `json:"deleted,omitempty"`
}

// Lease is a node's renewal of its lease.
type Lease struct {
	Node string `json:"node"`
}

// Event is a Kubernetes event.
type Event struct {
	// Object is "Kind/name".
	Object    string `json:"object"`
	Namespace string `json:"namespace,omitempty"`
	Reason    string `json:"reason"`
	Message   string `json:"message"`
}

// Fault is a stage in the life of a fault.
type Fault struct {
	Name  string `json:"name"`
	Stage Stage  `json:"stage"`
	// A fault is aimed at a Node, or at a Service of OpenStack.
	Node    string `json:"node,omitempty"`
	Service string `json:"service,omitempty"`
	// Silences is true if the fault should stop the node's heartbeats.
	Silences bool `json:"silences,omitempty"`
}

// A Stage is recorded just before or just after a fault is injected or undone.
type Stage string

// The stages of a fault, in order.
const (
	Injecting Stage = "injecting"
	Injected  Stage = "injected"
	Undoing   Stage = "undoing"
	Undone    Stage = "undone"
)

// Call is a request to OpenStack that changed something, met a fault, or went wrong. It holds no header and no body.
type Call struct {
	// Caller is a virtual node, or "provisioner".
	Caller  string `json:"caller"`
	Service string `json:"service"`
	Method  string `json:"method"`
	// Status is 0 if there was no answer.
	Status int `json:"status"`
	// Object is the id of the capsule or volume that was created or deleted, and Pod what a new capsule is for.
	Object string    `json:"object,omitempty"`
	Pod    types.UID `json:"pod,omitempty"`
	// Fault names the fault that the call met. Trouble is what went wrong with no fault to blame.
	Fault   string `json:"fault,omitempty"`
	Trouble string `json:"trouble,omitempty"`
}

// Gap is a span, from Since to the entry's own time, in which changes may have been missed or seen late.
type Gap struct {
	Since Seconds `json:"since"`
	Cause string  `json:"cause"`
}

type historyHeader struct {
	SchemaVersion int `json:"schemaVersion"`
}

// WriteHistoryHeader writes the first line of history.jsonl.
func WriteHistoryHeader(w io.Writer) error {
	return json.NewEncoder(w).Encode(historyHeader{SchemaVersion})
}

// WriteJSONL writes the entries, one to a line. A file starts with WriteHistoryHeader.
func (h History) WriteJSONL(w io.Writer) error {
	encoder := json.NewEncoder(w)
	for _, entry := range h {
		if err := encoder.Encode(entry); err != nil {
			return err
		}
	}
	return nil
}

// ReadHistory reads a history.jsonl written by this release or an earlier one.
func ReadHistory(r io.Reader) (History, error) {
	decoder := json.NewDecoder(r)
	var header historyHeader
	if err := decoder.Decode(&header); err != nil {
		return nil, fmt.Errorf("not a history: %w", err)
	}
	if err := checkVersion(header.SchemaVersion); err != nil {
		return nil, err
	}
	var history History
	for decoder.More() {
		var entry Entry
		if err := decoder.Decode(&entry); err != nil {
			return nil, fmt.Errorf("line %d: %w", len(history)+2, err)
		}
		history = append(history, entry)
	}
	return history, nil
}
