package standin

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"
)

// These types are the stand-in's own reading of Zun's schema. Shared with our client, they could not catch its mistakes.
type (
	template struct {
		Kind           string
		CapsuleVersion string
		// Zun lets a RestartPolicy stand here, and then looks for it under another name.
		RestartPolicy    string
		AvailabilityZone string
		Metadata         *struct {
			Name                string
			Labels, Annotations map[string]string
		}
		Spec *struct {
			RestartPolicy  string
			Containers     []closed[containerSpec]
			InitContainers []containerSpec // which the schema does not cover
			Volumes        []volumeSpec
		}
	}
	containerSpec struct {
		Name, Image, WorkDir, ImagePullPolicy string
		Command, Args                         []string
		Env                                   map[string]string
		Stdin, TTY                            bool
		Resources                             struct {
			Requests struct{ CPU, Memory json.Number }
		}
		Ports []struct {
			Name, Protocol string
			ContainerPort  *uint
			HostPort       uint
		}
		VolumeMounts []struct {
			Name, MountPath string
			ReadOnly        bool
		}
	}
	volumeSpec struct {
		Name   string
		Cinder *struct {
			VolumeID   string
			Size       int
			AutoRemove bool
		}
	}
)

// closed is a part of the template that admits no unknown field, at any depth.
type closed[Part any] struct{ part Part }

func (c *closed[Part]) UnmarshalJSON(text []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.DisallowUnknownFields()
	return decoder.Decode(&c.part)
}

var (
	namePattern     = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]{1,254}$`)
	topLevelFields  = []string{"kind", "capsuleVersion", "restartPolicy", "availabilityZone", "metadata", "spec"}
	restartPolicies = map[string]string{"": "always", "Always": "always", "OnFailure": "on-failure", "Never": "no"}

	// errUnexplained is bad input that Zun answers with a 500.
	errUnexplained = errors.New("invalid capsule template")
)

// parseTemplate takes the template as an object, or as JSON in a string.
func parseTemplate(body []byte) (*template, error) {
	var request closed[struct{ Template json.RawMessage }]
	if err := json.Unmarshal(body, &request); err != nil || request.part.Template == nil {
		return nil, invalid("template", "", "'template' is a required property, and the only one")
	}
	text := []byte(request.part.Template)
	var quoted string
	if json.Unmarshal(text, &quoted) == nil {
		text = []byte(quoted)
		if !json.Valid(text) {
			return nil, errUnexplained
		}
	}
	var (
		parsed template
		fields map[string]json.RawMessage
	)
	if err := cmp.Or(json.Unmarshal(text, &fields), json.Unmarshal(text, &parsed)); err != nil {
		return nil, invalid("template", string(text), err.Error())
	}
	for field := range fields {
		if !slices.Contains(topLevelFields, field) {
			return nil, invalid("template", string(text), fmt.Sprintf("Additional properties are not allowed ('%s' was unexpected)", field))
		}
	}
	return &parsed, parsed.validate()
}

func (t *template) validate() error {
	if t.Metadata == nil || t.Spec == nil || t.Spec.Containers == nil {
		return invalid("template", "", "'metadata', 'spec' and its 'containers' are required properties")
	}
	problems := []error{
		oneOf("kind", t.Kind, "capsule", "Capsule"),
		oneOf("capsuleVersion", t.CapsuleVersion, "", "beta", "Beta"),
		oneOf("restartPolicy", t.Spec.RestartPolicy, slices.Sorted(maps.Keys(restartPolicies))...),
		optionalName(t.Metadata.Name),
	}
	for _, container := range t.Spec.Containers {
		problems = append(problems, container.part.validate())
	}
	for _, volume := range t.Spec.Volumes {
		problems = append(problems, volume.validate())
	}
	if len(t.Spec.Containers) == 0 || slices.ContainsFunc(t.Spec.InitContainers, func(c containerSpec) bool { return c.Image == "" }) {
		problems = append(problems, errUnexplained)
	}
	return cmp.Or(problems...)
}

func (c containerSpec) validate() error {
	requests := c.Resources.Requests
	problems := []error{
		optionalName(c.Name),
		oneOf("imagePullPolicy", strings.ToLower(c.ImagePullPolicy), "", "always", "never", "ifnotpresent"),
		between("cpu", requests.CPU, 0.1, 16),
		between("memory", requests.Memory, 4, 8192),
	}
	if _, err := cmp.Or(requests.Memory, "0").Int64(); err != nil {
		problems = append(problems, invalid("memory", requests.Memory.String(), "it is not of type 'integer'"))
	}
	if len(c.Image) < 2 {
		problems = append(problems, invalid("image", c.Image, "'image' is a required property"))
	}
	for _, port := range c.Ports {
		problems = append(problems, optionalName(port.Name), oneOf("protocol", port.Protocol, "", "TCP", "UDP"))
		if port.ContainerPort == nil {
			problems = append(problems, invalid("ports", "", "'containerPort' is a required property"))
		}
	}
	for _, mount := range c.VolumeMounts {
		problems = append(problems, requiredName(mount.Name))
	}
	return cmp.Or(problems...)
}

func (v volumeSpec) validate() error {
	switch {
	case v.Cinder == nil:
		return invalid("volumes", v.Name, "'cinder' is a required property")
	case v.Cinder.VolumeID != "" && len(v.Cinder.VolumeID) != len(uuid.Nil.String()):
		return invalid("volumeID", v.Cinder.VolumeID, "it is not 36 characters long")
	case (v.Cinder.VolumeID == "") == (v.Cinder.Size == 0):
		return errUnexplained
	default:
		return requiredName(v.Name)
	}
}

// invalid quotes the offending value, as Zun does.
func invalid(field, value, why string) error {
	return fmt.Errorf("Invalid input for field '%s'.Value: '%s'. %s", field, value, why) //nolint:staticcheck // Zun's wording
}

func oneOf(field, value string, allowed ...string) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	return invalid(field, value, fmt.Sprintf("it is not one of %q", allowed))
}

func between(field string, number json.Number, low, high float64) error {
	if value, _ := number.Float64(); number != "" && (value < low || value > high) {
		return invalid(field, number.String(), fmt.Sprintf("it is not between %v and %v", low, high))
	}
	return nil
}

func optionalName(name string) error {
	if name == "" {
		return nil
	}
	return requiredName(name)
}

func requiredName(name string) error {
	if namePattern.MatchString(name) {
		return nil
	}
	return invalid("name", name, "it does not match "+namePattern.String())
}
