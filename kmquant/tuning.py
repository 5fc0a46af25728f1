"""Every constant that was fitted to pictures. `make tune` searches for better ones.

Each class only groups some names. Nothing changes them in a run: the tuner sets them in a process
of its own, before it imports the rest. Limits, sample sizes and the facts of a format are not here,
but beside the code that they serve.
"""


class Poster:
    """For up to 16 undithered colours. They are judged by eye and by `make bench`."""

    # The space, which is CIELAB's with other axes.
    #: The scales of the opponent axes, and how far the first leans away from blue.
    red_green = 3.7
    blue_yellow = 1.52
    lean = 0.37
    #: The shares of X and Z in its lightness, which make pure reds and blues lighter than CIELAB's.
    x_light = 0.4
    z_light = 0.18
    #: How quickly differences of chroma shrink as colours grow more vivid.
    crowding = 0.007
    #: The share of the opponent scales at each of some k. Very few entries cannot show both hues
    #: and shapes, and shapes come first. With sixteen, each hue needs less help to get one.
    sizes = (2, 4, 8, 16)
    chroma_by_size = (0.35, 0.9, 1, 0.87)
    #: The most of that share in a rendered drawing. Its inks are vivid already, and its small text
    #: is read by lightness alone, whatever colours the fringes have.
    rendered_chroma = 0.42

    # The weights of pixels.
    #: The width of the cells in which pixels are counted, to tell how rare a hue is.
    hue_cell = 12.0
    #: Against a stroke's: those of a noisy ground, of any other area or a photo, and of an edge.
    noisy_weight = 0.05
    solid_weight = 0.25
    edge_weight = 0.06
    #: The share of that for a translucent pixel. A shadow is not worth the entry of an ink.
    translucent_weight = 0.3

    # What clean labels are worth, in multiples of the palette's error up to about the first.
    most_traded_error = 700.0
    #: To match all of a pixel's neighbours.
    agreement = 5.0
    #: To save a byte of new labels, and the start of a copy of the row above.
    new_byte_price = 2.2
    new_copy_price = 4.4

    # Strokes and edges.
    #: The multiple of the palette's error beyond which a drawn pixel is taken for a blend.
    usual_error = 2.5
    #: How much a distance along a stroke's blends counts: to an entry stronger than the stroke,
    #: which its ground may have diluted, and to a weaker one.
    dilution_cost = 0.15
    overshoot_cost = 0.4
    #: How far from the blends of two colours, as a share of their contrast, a pixel or a shade
    #: may lie and be one; and an ink.
    loosely_on_blend = 0.14
    closely_on_blend = 0.03

    rarest_hue = 1e-4  # a hue gains nothing by being rarer than this

    #: The votes of the neighbours around a pixel. Files are coded by rows, so its row has the most.
    votes = (
        (0, 0, 0, 22, 0, 0, 0),
        (10, 12, 14, 0, 14, 12, 10),
        (0, 0, 0, 16, 0, 0, 0),
    )
    sweeps = 3
    few_source_colors = 128  # even a grey photo has more
    most_cores_in_a_shade = 0.33  # the share of its pixels that are not edges


class Space:
    """The perceptual space, in which a dithered palette is designed."""

    #: Added to cone responses before their cube root, or near-black would take too many entries.
    cone_bias = 0.01
    #: The scales of the two opponent axes, against lightness.
    red_green = 3.6
    blue_yellow = 0.75

    #: How much more the opponent axes count in an animation. One palette serves all of a scene's
    #: frames, so at a still's scale it would keep their lightness and let small areas lose their
    #: hue.
    moving_chroma = 1.5
    #: The same on a grid of at most so many bits a channel. Its errors are so large that the entry
    #: of the right lightness may have another hue altogether, such as cyan for beige.
    coarse_chroma = 2
    coarse_bits = 2


class Weights:
    """How much each pixel counts in the palette. Texture is in the units of `texture.levels`."""

    #: A pixel's weight falls from 1 towards the floor with texture, and is halfway at the knee.
    weight_floor = 0.3
    weight_knee = 14.0
    #: A drawn pixel's weight is its visibility for this share, and the square of that for the rest.
    linear_weight = 0.7
    #: Extra weight of translucent pixels: a few of them draw a whole outline.
    translucent_weight = 3.0


class Counting:
    """How many colours a picture needs."""

    #: The mean squared error that does not show, and the power by which empty ground raises it.
    unseen_error = 4.6
    dilution = 0.42
    #: How much less error passes in a picture that is all gradients.
    banding = 14.0

    smooth = 0.7 * 255  # a pixel's weight, above which it lies in a smooth area


class Sight:
    """How much an error shows in text, lines and panels."""

    #: The grey levels by which a panel may move and still be visually lossless.
    spot_tolerance = 2.2
    #: How much an error shows, against a panel's: in a lone pixel, the stem of a letter, a small
    #: patch and a long line.
    dot_visibility = 0.1
    stem_visibility = 0.26
    patch_visibility = 0.55
    line_visibility = 0.4
    #: The share of that for a colour of one pixel, and the pixels from which it counts in full.
    rare_visibility = 0.45
    rare_pixels = 6.0
    #: The same in a smooth area that is not drawn, where the dither hides some of it.
    smooth_visibility = 0.7
    #: How much a change of hue shows against one of grey, in a thin stroke and in a panel.
    thin_color = 0.15
    wide_color = 0.7
    #: The contrast with its surroundings that halves that, and what a dark ground adds to it.
    masking_contrast = 250.0
    dark_boost = 0.5

    alike = 6  # levels between neighbours of one colour, where there is no noise
    noise_reach = 2  # multiples of the noise that a pixel may lie from its colour
    pen_texture = 24  # levels
    solid_support = 7  # like neighbours, of eight
    stands_out = 5  # of eight pixels a little further off, those that a stroke differs from
    long_run = 14  # equal pixels in a row: longer than the stem of a letter
    flare = 20  # levels that are added to lumas before they are compared
    # The most levels that an ink or an anti-aliased edge may move, or that a grey's channels may
    # part.
    ink_levels = 12
    edge_levels = 40
    tint_levels = 9
    #: The same for a translucent edge that matches the page, and for each level by which it
    #: differs.
    faint_edge_levels = 16
    levels_by_contrast = 0.16


class Dense:
    """What differs from `Sight` and `Copies` on a dense screen, where four pixels show as one."""

    least_width = 1800  # pixels

    dot_visibility = 0.04
    stem_visibility = 0.12
    patch_visibility = 0.35
    line_visibility = 0.25

    copy_tolerance = 1.5
    ink_copy_levels = 9.0
    edge_copy_levels = 24.0


class Sampling:
    """A large photo's palette is as good from a part of its rows."""

    large_photo = 1 << 22  # pixels
    row_step = 3


class Mending:
    """Further tries at a picture whose worst spot fails."""

    #: The usual rounds, and the most while drawn things still change colour.
    rounds = 2
    most_rounds = 4
    #: On a full palette, one round will do if it leaves no worse a patch than this.
    close_enough = 1.35
    #: Nearest entries are tried first, unless a spot's squared excess would stay above this.
    hope = 1.5
    finer_bins = 4  # times those of the first try
    #: A tile gains weight from this excess on.
    least_excess = 0.7
    #: The weight that it gains at an excess of 1, in that of a smooth area, and the most.
    weight = 5.0
    most_weight = 64.0
    #: How much more an error then shows in what is drawn there.
    visibility = 2.0
    level = 2  # the most texture that its dither counts on
    hopeless = 6.0  # no palette mends a spot that is further off
    #: The most that a patch may still show afterwards, in multiples of its limit.
    most_unmended = 2.0


class Refit:
    """Moving the entries to suit the indices that were chosen."""

    #: How firmly an entry is tied to the mean of its own pixels.
    stiffness = 0.04
    #: The same in the rounds that design a palette for a plain dither.
    dither_stiffness = 0.1
    #: How much the means of 4 x 4 squares count, against those of 2 x 2.
    large_share = 0.5
    #: Added to a square's light before its weight is divided by that.
    bias = 0.02

    rare_tie = (
        0.03  # an entry of few pixels, such as an accent, must not make up for those around it
    )

    # The levels that an entry may move once its pixels are settled: beside text and lines, or not.
    drawn_reach = 2
    photo_reach = 8


class Prices:
    """What a bit is worth to the default dither, in multiples of the palette's error."""

    #: Added to the palette's error before pricing, as errors this small do not show.
    invisible_error = 0.8
    #: Squared error worth one bit, in smooth areas and in grainy ones, and the texture between.
    smooth_price = 0.065
    grainy_price = 5.9
    price_knee = 66.0
    #: The same in text and lines, where no error is passed on.
    drawn_price = 0.5


class Diffusion:
    """How much of its error a pixel passes on, and where."""

    #: The share of the lightness error that is passed on, in smooth areas and in grainy ones.
    smooth_strength = 0.77
    grainy_strength = 0.63
    #: The share of each opponent error that is passed on.
    hue_strength = 0.72
    #: The palette error at which those shares are halved: steps that small do not band.
    half_strength_error = 1.5
    #: The same two where there is no grain at all, as in a drawn gradient, which bands soonest.
    gradient_strength = 0.85
    gradient_half_strength_error = 2.0
    grid_gradient_strength = 0.97  # the share there under `--bits`
    #: The proportions in which the error goes to four neighbours.
    spread_right = 13.0
    spread_below_left = 4.0
    spread_below = 5.0
    spread_below_right = 0.5
    #: The most error passed on, in root mean squared palette errors.
    error_limit = 4.5
    #: That limit, and the share passed on, under `--dither diffusion` on a palette of our own.
    plain_error_limit = 4.0
    plain_strength = 0.85
    #: The width of a cell of colours that share one nearest entry, in the same unit.
    cell_width = 1.4


class Bundle:
    """`Prices` and `Diffusion` for the dither that a .kmq bundle's own model prices."""

    smooth_price = 0.3
    grainy_price = 5.7
    price_knee = 95.0
    smooth_strength = 0.7
    grainy_strength = 0.85


class Copies:
    """The search for runs that deflate can copy; priced_deflate.c says how each is used."""

    #: Deflate is taken to spend this many bits fewer than log2 k on a literal.
    literal_saving = 2.6
    wide = 2400  # pixels across, from which half of the probes find as much
    copy_bits = 5.4
    distance_bits = 0.68
    slack = 8.4
    error_growth = 2.0
    fourth_share = 0.5
    hope_bits = 4.0
    rarity = 0.67
    use_prior = 8.0
    use_decay = 0.875
    repricing = 4096
    #: In text and lines: the levels by which a copy may move a fully visible pixel, the most for
    #: any ink and any edge, and the share of that squared error that one bit is worth.
    copy_tolerance = 1.2
    ink_copy_levels = 5.5
    edge_copy_levels = 12.0
    copy_price = 0.12
    #: Entries that are taken as alike when looking for an earlier run.
    group_size = 6


class Motion:
    """GIF's dither, and what an animation leaves on the screen.

    Each pair holds a value for smooth areas, and the one that grainy areas tend to.
    """

    #: The texture level that is halfway between the two.
    knee = 24.0

    # GIF's dither.
    #: The squared error that is worth one LZW code in an animation of 256 colours. It does not
    #: follow the palette's error, or a colourful clip would lose twice over.
    price = (22.0, 132.0)
    #: It rises with this power of 256 / k, much as a palette's error does.
    coarseness = 0.7
    #: The share of it in the first frame of a scene, much of which may stay on show.
    opening_share = 0.3
    #: The price in a still, which is looked at for longer, in multiples of the palette's error.
    still_price = (1.5, 16.0)
    #: The share of the smooth price that holds for text and lines.
    drawn_share = 0.3
    #: The share of the price that a pixel earns by keeping what the screen shows.
    discount = 0.6
    #: The share of the error that is passed on.
    strength = 0.75
    #: The proportions in which it goes right, below left, below and below right.
    spread = (7.0, 3.0, 5.0, 1.0)
    #: The most that is passed on, in root mean squared palette errors.
    error_limit = 6.0

    # What is taken for noise, in 8-bit levels. Text and lines count as smooth.
    #: A tile is left alone while no sample has drifted further than this, nor its mean than that.
    peak = (2.0, 8.0)
    mean = (0.7, 1.5)
    #: A pixel that has drifted no further than this may be left alone, if that pays.
    stir = (8.0, 40.0)

    #: Below this many pixels, a colour table in every frame costs more than it gives.
    least_pixels_for_scenes = 1 << 14
    #: A scene ends once this share of the picture has colours that its first frame lacked.
    new_colors = 0.25


class Flats:
    """Flat areas, whose colours should come out exact."""

    ramp_step = 4  # levels between neighbouring bands of a gradient
    #: So many in a chain are a gradient.
    ramp_bands = 10
    #: An area counts from this share of the picture.
    least_share = 1 / 1024
    least_flat_use = 0.6  # the share of a ground's pixels that lie in flat squares


class Grounds:
    """Whether a picture is drawn, and how noisy its grounds are."""

    #: A pixel is of its block's ground within the contrast over the first, or else the second.
    contrast_per_level = 10
    least_tolerance = 3
    least_contrast = 32  # a block with less says nothing: a sky is as plain as paper
    least_ground = 0.45  # of a block's pixels
    least_on_ground = 0.75  # of a drawing's blocks that have contrast
    most_rough = 0.2  # of the pixels in a clean ground
    #: The share of a picture that is exactly flat, if its grounds are.
    least_flat_share = 0.04
    grain = 2  # the noise of a wallpaper; ringing has more
    bend_steps = 1.5  # the steps between neighbours that a bend comes to, in noise


class Grain:
    """Faint grain in a drawing; grain.c describes how it is smoothed."""

    #: A tile may have it if it spans at most so many levels, and has no more pixels in runs.
    widest_range = 20
    most_run_pixels = 2
    least_share = 0.005  # of the tiles, for it to be worth a pass
    reach = (1.6, 3.0, 4.0, 4.5, 4.5)
    rounding = 0.75
    agreement = 1.0
    lag = 0.9
    faintest = 1.5
    #: It stays where the price of a bit is no more than this share of the usual.
    kept_at_price = 0.5
    kept_at_step = 2  # and in truecolour, up to this step


class Marks:
    """Which tiles hold text, lines or the edges of shapes."""

    least_run_pixels = 8  # of a tile's 16
    least_range = 8  # a gentler slope is a gradient, whose bands a dither has to hide
    reach = 2  # tiles from a ground, which reaches the middle of a line of small text
    noise_range = 3  # the range of a tile of ground, in multiples of the noise
    #: A square that reaches so many tiles from its middle is part of a photo if few of its tiles
    #: are ground. In a drawing, many must also have no sharp edge, as dense text and scatter plots
    #: do.
    photo_reach = 3
    most_ground = 0.15
    least_soft = 0.5
    #: The levels that a tile with a sharp edge spans.
    sharp_range = 48


class Blends:
    """What tells a drawing with smooth edges from pixel art."""

    grounds = 4  # the commonest colours, of which one is taken to lie on one side of each edge
    rarity = 10  # a ground has at least so many times the pixels of a blend at its edge
    rounding = 2  # levels


class Inks:
    """When an entry takes the exact colour of an ink."""

    #: The share of an entry's pixels that an ink must have, to lend it its colour. A poster's
    #: entries are far apart, so there a doubtful ink needs more: a photo's clipped shadow would
    #: turn all that is dark to black, and the coloured fringe of small text would tint all of it.
    least_share = 0.2
    least_doubtful_share = 0.5
    solid_weight = 100 * 255  # that of a hundred pixels of a stroke
    ground_share = 0.3  # of the picture

    same_ink = 4  # levels between two colours that are one ink, saved or converted imperfectly


class Holding:
    """Entries for the text and lines that k-means passed over."""

    margin = 0.9  # of the tolerance: the dither may add a little
    #: A colour needs so many pixels to tell whether its surroundings are smooth.
    least_smooth_pixels = 4
    rounds = 5
    at_a_time = 32  # entries that one round may replace in a full palette
    nearly_full = 0.9  # from this share of the entries, none is spent on smooth areas
    most_replaced = 1 / 3  # of a full palette


class Accents:
    """Small things of a colour of their own."""

    distance = 40  # from its entry, in RGB
    least_pixels = 6
    entries_each = 8  # a palette has at most one accent in so many entries
    #: A colour counts double once its squared error of hue is this many times the palette's error.
    stray_hue = 10


class Given:
    """Dithering to a palette that the user gives."""

    #: A picture with no more colours is pixel art, and a cut-out no larger is an icon.
    pixel_art_colors = 32
    icon_pixels = 256 * 256

    close = 24  # the distance from its entry up to which an area looks better plain than speckled
    far_hue = 72  # with hue weighted: a sprite's near-black may be navy, but no grey a dull green
    #: Resampling leaves such a rim of nearly its colour on an area.
    rim_levels = 8
    rim_width = 2

    stray_tones = 0.002  # the share of a picture at each end of its range that may be clipped
    knee = 2  # the tones that give way to an end that sticks out, as a multiple of how far it does

    grey_chroma = 18  # an entry with no more counts as a grey
    grey_cast = 6  # a grey that has so many levels too much or little of a channel stays grey
    #: Over the number of entries, this is the most that hue may count for, to keep greys grey.
    most_weight_by_entries = 48
    ramp_width = 12  # how far from one line the hues of a ramp, such as the Game Boy's, may lie
    hue_weight = 2.3  # how many times as far an entry of another hue seems, at the least
    undithered_crowding = 1 / 64  # draws vivid colours together, so that a dull blue is still blue
    #: The error of hue that is forgiven.
    tint_in_drawings = 6
    tint_in_photos = 0.5
    uneven_greys = 0.8  # the share of the difference between its greys' tints that is forgiven too
    wide_gap = 40  # between neighbouring entries; a closer palette is forgiven less in proportion


class Lettering:
    """Letters and lines on a given palette."""

    reach = 5  # a mark that holds a square which reaches so far from its middle is a shape
    least_contrast = 40  # levels; a fainter line is better dotted than solid
    hue_reach = 2  # a stroke has the mean hue of its pixels this near, as fringes cancel out
    close = 10  # a pixel with an entry so near takes it
    dilution_cost = 0.1  # how much it counts that an ink is stronger than its stroke
    shade_reach = 0.25  # how far a shade may lie from a blend, as a share of the ink's contrast


class Truecolor:
    """Rounding to multiples of a step, and recognizing the result."""

    strength = 0.5  # the share of the error that is passed on
    # lattice.c describes these three. The eye misses the errors of blue most easily.
    pull = (0.25, 0.08, 0.4)
    brightness = (0.3, 0, 0.1)
    long_run = 8
    smooth_level = 1  # a clean gradient has no more texture, however it curves
    drawn_step = 8  # at this step, text and lines may move as far as is just visually lossless
    #: A picture has been rounded already if one step from the first divides this share of its
    #: telling pixels, which have so many colours.
    least_known_step = 3
    least_share = 0.45
    least_colors = 32


class EditedDither:
    """What tells a photo on a palette, since drawn on, from a screenshot."""

    #: Shares of the pixels: in runs, of the commonest colour, and of the 256 commonest.
    most_in_runs = 0.6
    most_ground = 0.12
    least_on_palette = 0.85


class Data:
    """What tells a picture from data."""

    #: The levels of the longest step between neighbours that counts in full, and of a steep one.
    longest_step = 64
    steep = 3
    #: Light and shade move all three channels together. Independent channels give a third on this
    #: measure, and screenshots, charts and photos 0.48 or more. Half of a picture can give less.
    least_in_light = 0.42
    least_in_light_in_a_half = 0.37
    #: Under a coloured lamp, the steps of the faint channels still go with the strongest one's.
    least_correlation = 0.5
    #: A half with less than this share of the steps is too empty to be judged by them.
    least_in_a_half = 0.05
    #: A picture's edges are soft or its areas grainy. Steps between flat patches are a quarter at
    #: most.
    most_lone = 0.85
    #: Most colours of a picture belong to soft edges or grain. Nearly all of a mask's fill a patch,
    #: however ragged the patches are, and whatever line is drawn between them.
    most_in_patches = 0.8
    #: The most levels that 14-bit measurements span, once their 16-bit file is read at 8.
    narrow_range = 64
    #: Half of a picture may well be a few plain panels.
    few_colors = 16
    #: What under this share of the pixels have says nothing of alpha as a whole.
    rare = 0.01
    #: Alpha that nearly always stays this close to its usual level holds exponents, flags or a
    #: message.
    narrow_alpha = 16
    nearly_all = 0.9
    border = 2  # pixels, which a window's translucent outline may take
    #: A picture's slopes are gentle or curved. Straight ones are under a third, but most of a
    #: field.
    most_on_ramps = 0.45
    #: A small field has few ramps between its corners, but then its channels are partly apart too.
    partly_in_light = 0.62
    most_on_ramps_if_apart = 0.35
    #: The ramps of a dim table are steep only over several pixels, as are a picture's gradients.
    stride = 4
    most_on_long_ramps = 0.55
    #: The share of a picture's climb, at most, whose steepness lies within this ratio. Shadows and
    #: enlarged photos give up to 0.4, and fields and tables 0.55 or more.
    most_equally_steep = 0.46
    like_slope = 1.28
    #: In a logo, this share of the pixels have the colour of their neighbour.
    least_plain = 0.7


class Hidden:
    """What tells a picture under alpha 0 from crumbs."""

    crumb_reach = 3  # pixels from a soft edge
    #: Lossy coders blank what is hidden block by block, and smear the blocks' edges and the
    #: outline.
    block = 8  # pixels
    smear = 2  # pixels
    least_detail = 48  # levels


class Paper:
    """`--scan`: what lies under the writing. Lengths are in cells."""

    stroke_reach = 3  # cells from the middle of the widest stroke to its edge
    tip = 2  # cells by which the corner of a shape may stick out
    edge_reach = 2
    least_bend = 0.035  # at a sharp edge, as a share of the light
    dimmest = 40  # levels; less light than this is mostly noise
    grain = 16  # the levels by which a cell with no writing may differ from its ground
    #: A page is plain if at most the first share of its cells are edges, or the second is paper.
    few_edges = 0.15
    much_paper = 0.35
    #: The level below which a ground may be a dark board.
    lightest_board = 150
    dimmest_share = 0.6  # of the page's mean light


class Areas:
    """`--scan`: what tells shadows, the desk and shapes apart."""

    #: Of 255: the least light that a shape takes, in some channel.
    least_taken = 30
    #: The most that a wide and a narrow shadow take, unless there is writing in them.
    deepest_shadow = 180
    deepest_narrow = 100
    banner = 140  # the least that light writing stands out on
    shadow_cast = 3  # its channels differ by at most the depth over this

    # These are in cells.
    gap = 2  # half the widest gap in an edge that still encloses a shape
    half_edge = 3
    wide_desk = 24  # half the width of a desk that no letter has
    finger = 8  # half the width of a narrow shadow
    light_stroke = 8  # half the width of the widest light letter

    along_border = 0.25  # of a desk's outline
    #: The shares of its cells with which an area is written on, and is a banner.
    written = 0.02
    near_light_writing = 0.06
    light_writing = 80  # levels
    #: A desk varies by its light over the first, and so many levels.
    desk_grain = 6
    dark_grain = 10


class Tints:
    """`--scan`: shapes that are a ground for strokes, as a highlighter's mark is."""

    # Of 255, in luma. What a shape leaves of the paper's light: if it is black, if it is just light
    # enough to write on, and if it is too light to write with.
    black = 80
    darkest_to_write_on = 108
    light = 165
    # What a cell shows of its ground: if it is written on, and if it is plain.
    written = 180
    plain = 235
    #: The shares of a tint's cells that are so.
    least_written = 0.04
    least_plain = 0.4
    #: Cells within its rim. Whatever shows through is grey too, so a grey one must be larger.
    least_area = 100
    least_grey_area = 1000
    marker_saturation = 50  # of 255

    smoothing = 1.2  # pixels
    colored = 0.5  # a tint whose saturation is at least this share of its darkness


class Darkness:
    """`--scan`: what writing and noise are like. Darkness runs from 0 to 255."""

    #: Nothing that shows through from the other side is darker than this.
    shows_through = 54
    faintest = 20  # the darkness from which an edge tells something of the writing
    sharp_edge = 2.6  # pixels, as the survey measures those of a sharp photo
    #: The least and the most width of edges, over that.
    scales = 0.6, 3
    blurred_by_paper = 1.3  # a scale
    blank = 28  # a page whose main marks are soft and fainter than this only shows its back
    noise_reach = 7.5  # times the distance from the lower quartile to the median: five sigmas
    grain = 1.5  # a grain has streaks, which reach further than noise would


class Outlines:
    """`--scan`: where a mark ends."""

    # These are in pixels of a sharp photo.
    smoothing = 1.0
    reach = 2  # from an edge to where a stroke is fully dark

    #: From a stroke's width to the most smoothing that leaves small print its detail; both in
    #: pixels.
    widths = (2.6, 4.6)
    smoothings = (0.3, 3)
    #: From its darkness to the least, as noise matters more to dim writing.
    dim = (80, 130)
    smoothings_of_dim = (1, 0)
    sharpening = 1.25  # the amount of an unsharp mask
    #: Of 64: the share of the peak at which a mark ends. Smoothing lowers a thin stroke's peak, so
    #: it ends up to so much further in, or letters would touch; and pixels so far from that are in
    #: doubt.
    half = 31
    further = 7
    doubt = 10


class Strokes:
    """`--scan`: which marks are writing."""

    piece_side = 32  # pixels of a sharp photo
    few = 50  # the same: an area of marks that says little of a passage
    nearby = 2  # squares
    seen = 0.4  # the share of the sure darkness from which a mark is looked at

    # These are in pixels of a sharp photo.
    sharpness = 0.33  # of its writing
    least_dot = 90  # its area times its darkness above the noise

    #: A mark is sure to be writing if it has this share of other writing's darkness, and this much.
    sure = 0.36
    least_sure = 24
    #: As shares of that: the evidence with which a piece counts as part of a stroke, and with which
    #: it makes one.
    joins = 0.45
    makes = 0.6
    least_made = 0.2  # of a stroke's pixels
    most_crisp = 1.2  # a dot is sharper than a line, and smoothing has taken more of its peak
    #: The usual crispness of what shows through; the least of faded writing.
    soft = 0.55
    faded = 0.73
    above_noise = 1.3  # a sure mark is so many times darker than the noise


class Pens:
    """`--scan`: how many pens there are, and which made each mark."""

    piece = 16  # cells; about a letter
    apart = 2.4  # the distance between two pens, over the sum of their spreads
    pure = 0.1  # the spread of a piece's cells beyond which it may be a crossing of two pens
    least_pen = 12  # cells' worth of solid ink

    too_dark = 2.5  # a thin mark is lighter than its pen, but none is darker
    # What it costs, in squared distance, for a pen to change within a stroke: once, and for each
    # two cells that touch across the seam.
    change = 0.15
    seam = 0.02
    crossing_reach = 2  # cells
    least_alone = 0.25  # of a pen's cells, those that are further than that from any other pen


class PenColors:
    """`--scan`: how far apart two pens are, and how they are shown."""

    #: Pens that lie nearer than this in `color.pens.places` are one.
    alike = 0.135

    ring = 0.42  # how far every vivid hue lies from grey
    half_vivid = 0.14  # the saturation that is halfway there
    strength = 0.58  # how much it counts beside hue
    grey = 0.1  # a pen with less saturation has only the cast of the lamp or the paper
    drained = 0.6  # what is kept of the grey in a coloured pen
    #: The share of the light that one takes from its channel.
    full_pen = 0.9
    faint_pen = 0.48
    # The light that a colour gives, as a share of white's: a pen is dark enough to read on white,
    # and a tint light enough to read on.
    lightest_pen = 0.27
    darkest_tint = 0.55
    lightest_tint = 0.92
    #: Any colour that gives more light is a tint.
    pen_or_tint = 0.4

    #: A pen is shown lighter, as pencil is, under this share of the main writing's darkness, or
    #: this.
    faint = 0.45
    faint_anywhere = 42

    outlines_a_side = 1500  # an outline is the longer side of the page over this


class Spot:
    """The worst spot of a result; spots.c describes how each is used."""

    #: When a word changes colour, most of its marks do. A few strays among many are lost on the
    #: eye. So many of a square's marks, or this share, may move by up to `lone_limit` times too
    #: far.
    spared = 2
    spared_share = 0.2
    lone_limit = 4.0

    #: How much a patch shows. These were fitted to Butteraugli's worst spot on 600 results. The
    #: measure is typically within a fifth of that, and is made to err on the high side.
    pixel = 0.068
    cell = 0.7
    line = 0.13
    masking = 0.24
    broad = (0.075, 1.5, 0.0083)
    brightness = 0.36
    #: The most that one may show. Butteraugli's 2 is the aim, and this leaves room for the
    #: difference between the two measures.
    unseen_patch = 1.85
    #: How many times that in a photo, which alone would have no such limit at all.
    in_photos = 2.5


class Ladders:
    """The rungs that a search climbs. Heights are in doublings of k."""

    #: The height that is gained by trading no error at all for bytes.
    free_bits = 1.0
    #: The dearest that bits get as colours fall, and the height that each doubling of that loses.
    dearest_bits = 2.5
    dearer_bits = 0.8
    #: To meet a size, the dither fades to this share while the colours fall from `whole_from`. A
    #: photo keeps more of them than a drawing, or with so little dither it would lose its hues.
    faintest_dither = 0.02
    whole_from = 96
    faintest_in_photos = 32
    faintest_in_drawings = 17
    #: The height that a whole dither is worth.
    whole_dither = 3.5
    #: How much more a poster's size depends on k than that of a dithered picture does.
    poster_steepness = 2.0


class Search:
    """Where a search starts, how it guesses, and when it is content."""

    #: The typical change in log(101 - score) and in log(bytes), when k doubles.
    loss_slope = 0.27
    size_slope = 0.22
    photo_score = 75.0  # typically, at 256 colours
    #: A search ends within so many points above its score, or at this share of its budget.
    score_margin = 1.0
    size_share = 0.95
    size_aim = 0.8  # how far from that share to the whole budget a guess aims
    #: A trial whose worst spot fails is taken to be at least this height too low.
    missed_spot = 0.4
    #: A palette with this share of the entries would gain nothing from the rest.
    nearly_full = 0.9
    #: To meet a size, drawn things get more leeway if their entries multiply k by more than this.
    costly_inks = 1.1

    #: A photo in truecolour loses about so many points for each level of the step.
    loss_per_level = 1.25
    #: The largest step where the worst spot decides, and not the score.
    drawn_step = 7.0
    #: A step ends the search if it passes with no more than this share to spare. Guesses aim at the
    #: second share of that.
    step_margin = 0.2
    step_aim = 0.03
    longest_leap = 4.0  # the most times larger that the next step is guessed to be

    #: Scenes get rungs of their own if one has so many points to spare, in so many rounds.
    worth_a_round = 3.0
    scene_rounds = 3
    #: The most height that one gives up in a round: a score near 100 says little of how far to go.
    longest_drop = 2.0


class Fitting:
    """What an animation gives up to meet a size, and in what order."""

    #: Fewer colours look worse than a lower frame rate or a smaller picture does.
    decent_colors = 32
    #: In a picture that has shrunk as far as it may. With fewer, nothing is left.
    fewest_colors = 8
    #: Frames a second. Under `least_smooth_rate` it is jerky, so the picture first shrinks to half.
    rates = (15, 10, 5)
    least_smooth_rate = 7
    scale_before_jerks = 0.5
    scales = (0.9, 0.8, 0.7, 0.6, 0.5, 0.42, 0.35, 0.3, 0.25)
    least_side = 120  # the longer one
    cut_slope = 0.8  # of log(bytes) against log(pixels a second)

    #: The shares of the budget that a forecast aims between.
    least_aim = 0.89
    most_aim = 0.96
    least_aim_for_cut = 0.8  # a milder cut would take too much
    enough = 0.83  # a whole result that takes this share ends the search
    #: The height by which the colours rise when a whole result misses its score.
    clearly_better = 0.8
    hopeless = 1.5  # times the budget, in a hopeful forecast
    #: Motion is counted where green changes by more levels than this.
    noise = 4


class Lossless:
    """Coding a picture's own samples, and telling without that whether the file could win."""

    #: A PNG takes at least these shares of what the lowest level of deflate makes of it, going by a
    #: few of its rows and by a few megabytes of them.
    least_of_glance = 0.47
    least_of_survey = 0.6
    #: Indices get no trial of filters if, at a glance, one makes them so many times larger.
    hopeless_filter = 1.03
    #: A palette may be put in another order if it has this many translucent entries, or more
    #: entries than the second and few runs, and if that saves this share of the bytes.
    soft_alphas = 4
    most_classes = 32
    most_in_runs = 0.6
    worth_an_order = 0.03
    #: A photo as WebP takes at least this share of what a quick pass makes of it.
    least_of_quick_webp = 0.75
    flat_share = 0.12  # of its bytes, to which a flat picture compresses
    noisy_share = 0.25  # of a noisy picture's bytes, those that differ from the one before
