"""What a person sees of a copy in the browser."""

RED = "rgb(255, 0, 0)"


def headings_behind_links(tab):
    home, found = tab.url, []
    for index in range(tab.locator("a").count()):
        tab.locator("a").nth(index).click()
        found.append(tab.inner_text("h1"))
        tab.goto(home)
    return found


def images_show(tab):
    return tab.evaluate("document.images.length > 0 && [...document.images].every(it => it.naturalWidth > 0)")


def colour(tab):
    return tab.evaluate("getComputedStyle(document.querySelector('p')).color")
